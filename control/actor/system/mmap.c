/*
 * Counts what JavaScriptCore maps for itself, such as WebAssembly's memory. The C library's own
 * calls do not come here.
 *
 * The engine also maps gigabytes for its objects' shapes, of which it uses a few blocks. Were they
 * writable, the kernel's limit would mean nothing, so each block is opened as the engine commits
 * it.
 */
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actor/process/limits.h"
#include "actor/process/memory.h"

static const size_t RESERVE_LEAST = (size_t)4 << 30;

static uintptr_t reserve;
static size_t reserve_size;

/* The interpreter of regular expressions maps and unmaps single pages for every match. */
enum { PAGE = 4096, PAGES = 128 };
static _Alignas(PAGE) char pages[PAGES][PAGE];
static void *spare_pages[PAGES];
static size_t pages_used, spare_count;

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (size == PAGE && !address && fd < 0 && protection == (PROT_READ | PROT_WRITE) &&
        (spare_count || pages_used < PAGES))
        return spare_count ? memset(spare_pages[--spare_count], 0, PAGE) : pages[pages_used++];
    bool reserves = !reserve && size >= RESERVE_LEAST && protection == (PROT_READ | PROT_WRITE);
    if (!reserves && !(flags & MAP_FIXED)) {
        memory_ask(size);
        memory_taken(size);
    }
    long result =
        syscall(SYS_mmap, address, size, reserves ? PROT_NONE : protection, flags, fd, offset);
    if (result == -1 && errno == ENOMEM)
        limits_out_of_memory();
    if (reserves && result != -1) {
        reserve = (uintptr_t)result;
        reserve_size = size;
    }
    return (void *)result; /* NOLINT(performance-no-int-to-ptr): as the kernel gives it */
}

int munmap(void *address, size_t size)
{
    if ((uintptr_t)address - (uintptr_t)pages < sizeof pages) {
        spare_pages[spare_count++] = address;
        return 0;
    }
    memory_given(size);
    return (int)syscall(SYS_munmap, address, size);
}

/* The engine shuts what a resizable buffer does not use. The filter lets it be replaced instead. */
int mprotect(void *address, size_t size, int protection)
{
    if (protection != PROT_NONE)
        return (int)syscall(SYS_mprotect, address, size, protection);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    return size && mmap(address, size, PROT_NONE, flags, -1, 0) == MAP_FAILED ? -1 : 0;
}

int madvise(void *address, size_t size, int advice)
{
    bool reserved = (uintptr_t)address - reserve < reserve_size && size == MEMORY_BLOCK;
    if (reserved && advice == MADV_WILLNEED) {
        memory_taken(size);
        if (mprotect(address, size, PROT_READ | PROT_WRITE))
            limits_out_of_memory();
    } else if (reserved && advice == MADV_DONTNEED) {
        memory_given(size);
    }
    /* The rest is advice that an actor can do without, and so may not give. */
    return advice == MADV_DONTNEED ? (int)syscall(SYS_madvise, address, size, advice) : 0;
}
