#include "actor/process/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "actor/process/limits.h"
#include "base/alloc.h"

void (*memory_drop_spares)(void);

static size_t limit = SIZE_MAX;
static ptrdiff_t ceiling = PTRDIFF_MAX;

/* One thread waits while the other compiles WebAssembly, so a race loses a few bytes at most. */
static ptrdiff_t small, large;

void memory_start(size_t bytes)
{
    limit = bytes;
    ceiling = (ptrdiff_t)(MEMORY_CEILING * bytes + MEMORY_SLACK / 2);
    small = large = 0;
}

void memory_ask(size_t size)
{
    if (size > limit + MEMORY_SLACK / 2 && limit != SIZE_MAX)
        limits_out_of_memory();
}

void memory_taken(size_t size)
{
    *(size <= MEMORY_BLOCK ? &small : &large) += (ptrdiff_t)size;
    if (small + large > ceiling)
        limits_out_of_memory();
}

void memory_given(size_t size)
{
    *(size <= MEMORY_BLOCK ? &small : &large) -= (ptrdiff_t)size;
}

size_t memory_used(void)
{
    ptrdiff_t used = small / 2 + large;
    return used > 0 ? (size_t)used : 0;
}

bool memory_over_limit(void)
{
    return memory_used() > limit;
}

double memory_pressure(size_t *bytes)
{
    *bytes = limit != SIZE_MAX && small + large > 0 ? (size_t)(small + large) : 0;
    return (double)*bytes / (double)ceiling;
}

void memory_trim(void)
{
    if (memory_drop_spares)
        memory_drop_spares();
    malloc_trim(0);
}

void memory_close_gaps(void)
{
    memory_trim();
#ifndef COS_SANITIZED               /* whose heap has no such order */
    enum { LARGEST_CACHED = 1032 }; /* glibc keeps the free blocks of each size up to this apart */
    static void *taken;
    uintptr_t end = (uintptr_t)sbrk(0) - mallinfo2().keepcost;
    for (size_t size = LARGEST_CACHED; size <= LARGEST_CACHED; size -= 16) {
        void **block;
        for (; (uintptr_t)(block = xmalloc(size)) < end; taken = block)
            *block = taken;
        free(block);
    }
#endif
}
