/*
 * Takes the place of the C library's allocator in all of cos-actor, JavaScriptCore included, so as
 * to count what is allocated. The engine's blocks, which the C library would align wastefully, have
 * a pool.
 */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "actor/process/limits.h"
#include "actor/process/memory.h"
#include "actor/system/system.h"

#ifdef COS_SANITIZED
#define REAL(name) __interceptor_##name

/* The engine looks for values on the real stack, and keeps pointers where none is seen. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=0:detect_leaks=0:check_malloc_usable_size=0";
}
#else
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *old, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *memory);

enum { POOL_STEP = 64 * MEMORY_BLOCK, SPARE_SIZE_MAX = 520 };

#ifdef COS_SANITIZED
enum { SPARE_BYTES_MAX = 0 };
#else
enum { SPARE_BYTES_MAX = 4 * 1024 * 1024 };
#endif

/* A collection frees small pieces by the thousand, and glibc keeps only seven of a size at hand. */
static _Thread_local struct {
    void *by_words[SPARE_SIZE_MAX / 8 + 1];
    size_t bytes;
} spares;

static struct {
    char *start, *next, *usable, *end;
    char **spares;
    size_t spare_count, trimmed; /* the first `trimmed` spares have no pages */
} pool;

static void *counted(void *memory)
{
    if (!memory)
        limits_out_of_memory();
    memory_taken(malloc_usable_size(memory));
    return memory;
}

void *malloc(size_t size)
{
    /* As glibc rounds. Where it is otherwise, no spare is found. */
    size_t words = size <= 24 ? 3 : (size + 7) / 8 | 1;
    void **spare = size <= SPARE_SIZE_MAX ? spares.by_words[words] : NULL;
    if (spare) {
        spares.by_words[words] = *spare;
        spares.bytes -= words * 8;
        memory_taken(words * 8);
        return spare;
    }
    memory_ask(size);
    return counted(REAL(malloc)(size));
}

void *calloc(size_t count, size_t size)
{
    memory_ask(count * size);
    return counted(REAL(calloc)(count, size));
}

void *realloc(void *old, size_t size)
{
    memory_ask(size);
    memory_given(malloc_usable_size(old));
    void *memory = REAL(realloc)(old, size);
    return memory || size ? counted(memory) : NULL;
}

static void *block_new(void)
{
    memory_taken(MEMORY_BLOCK);
    if (pool.spare_count) {
        pool.trimmed -= pool.trimmed == pool.spare_count;
        return pool.spares[--pool.spare_count];
    }
    if (pool.next == pool.usable) {
        if (pool.usable + POOL_STEP > pool.end ||
            mprotect(pool.usable, POOL_STEP, PROT_READ | PROT_WRITE))
            limits_out_of_memory();
        pool.usable += POOL_STEP;
    }
    pool.next += MEMORY_BLOCK;
    return pool.next - MEMORY_BLOCK;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    if (alignment == MEMORY_BLOCK && size == MEMORY_BLOCK && pool.start)
        return block_new();
    memory_ask(size);
    return counted(REAL(memalign)(alignment, size));
}

int posix_memalign(void **out, size_t alignment, size_t size)
{
    *out = aligned_alloc(alignment, size);
    return 0;
}

void free(void *memory)
{
    if ((uintptr_t)memory - (uintptr_t)pool.start < (size_t)(pool.end - pool.start)) {
        memory_given(MEMORY_BLOCK);
        pool.spares[pool.spare_count++] = memory;
        return;
    }
    size_t size = malloc_usable_size(memory);
    memory_given(size);
    if (!size || size > SPARE_SIZE_MAX || spares.bytes + size > SPARE_BYTES_MAX) {
        REAL(free)(memory);
        return;
    }
    *(void **)memory = spares.by_words[size / 8];
    spares.by_words[size / 8] = memory;
    spares.bytes += size;
}

static void drop_spares(void)
{
    for (size_t words = 0; words <= SPARE_SIZE_MAX / 8; words++)
        for (void **spare; (spare = spares.by_words[words]); REAL(free)(spare))
            spares.by_words[words] = *spare;
    spares.bytes = 0;
    for (; pool.trimmed < pool.spare_count; pool.trimmed++)
        madvise(pool.spares[pool.trimmed], MEMORY_BLOCK, MADV_DONTNEED);
}

const char *system_pool_blocks(size_t memory)
{
    size_t blocks = (MEMORY_CEILING * memory + 4 * (size_t)MEMORY_SLACK) / MEMORY_BLOCK;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *region = mmap(NULL, (blocks + 1) * MEMORY_BLOCK, PROT_NONE, flags, -1, 0);
    pool.spares = mmap(NULL, blocks * sizeof *pool.spares, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (region == MAP_FAILED || pool.spares == MAP_FAILED)
        return "reserve the engine's memory";
    pool.start = pool.next = pool.usable = region + -(uintptr_t)region % MEMORY_BLOCK;
    pool.end = pool.start + blocks * MEMORY_BLOCK;
    memory_drop_spares = drop_spares;
    return NULL;
}
