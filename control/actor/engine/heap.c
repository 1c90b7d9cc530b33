#include "actor/engine/heap.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "actor/process/limits.h"
#include "base/alloc.h"

enum {
    /* A collection writes to every object, and so copies every page that the fork left shared. */
    FIRST_COLLECTION_AFTER = 2 * 1024 * 1024,
    SPARE_SIZE_MAX = 264,
    SPARE_BYTES_MAX = 256 * 1024,
};

static JSRuntime *runtime;
static size_t heap_size, heap_limit = SIZE_MAX, collect_at = SIZE_MAX;

/*
 * A call makes and drops small objects by the hundred, and malloc keeps only seven of a size at
 * hand. These still count as in use. There are none before the fork, or under AddressSanitizer.
 */
static void *spares[SPARE_SIZE_MAX / 8 + 2];
static size_t spare_room;

/*
 * QuickJS collects when the heap has grown by half, which near the limit would be too late. So it
 * also does each time the heap gets halfway from its lowest point to the limit.
 */
static size_t next_collection(void)
{
    size_t step = (heap_limit - heap_size) / 2, least = heap_limit / 32;
    return heap_size + (step > least ? step : least);
}

static void count_heap(JSMallocState *state, size_t added, size_t removed)
{
    heap_size = state->malloc_size += added - removed;
    if (heap_size > heap_limit)
        limits_out_of_memory();
    if (heap_size > collect_at)
        JS_SetGCThreshold(runtime, 0);
    if (heap_size > collect_at || next_collection() < collect_at)
        collect_at = next_collection();
}

static void *heap_malloc(JSMallocState *state, size_t size)
{
    if (size <= SPARE_SIZE_MAX) {
        /* As glibc rounds. Where it is otherwise, no spare is found. */
        size_t words = size <= 24 ? 3 : (size + 7) / 8 | 1;
        void **spare = spares[words];
        if (spare) {
            spares[words] = *spare;
            spare_room += words * 8;
            return spare;
        }
    }
    void *memory = xmalloc(size);
    count_heap(state, malloc_usable_size(memory), 0);
    return memory;
}

static void heap_free(JSMallocState *state, void *memory)
{
    if (!memory)
        return;
    size_t size = malloc_usable_size(memory);
    if (size <= SPARE_SIZE_MAX && size <= spare_room) {
        *(void **)memory = spares[size / 8];
        spares[size / 8] = memory;
        spare_room -= size;
        return;
    }
    count_heap(state, 0, size);
    free(memory);
}

static void *heap_realloc(JSMallocState *state, void *old, size_t size)
{
    if (!size) {
        heap_free(state, old);
        return NULL;
    }
    size_t before = malloc_usable_size(old);
    if (spare_room && before < size && size <= SPARE_SIZE_MAX) {
        void *memory = heap_malloc(state, size);
        if (old)
            memcpy(memory, old, before);
        heap_free(state, old);
        return memory;
    }
    void *memory = xrealloc(old, size);
    count_heap(state, malloc_usable_size(memory), before);
    return memory;
}

static size_t heap_usable_size(const void *memory)
{
    return malloc_usable_size((void *)memory);
}

JSRuntime *heap_new_runtime(void)
{
    static const JSMallocFunctions functions = { heap_malloc, heap_free, heap_realloc,
                                                 heap_usable_size };
    return runtime = JS_NewRuntime2(&functions, NULL);
}

void heap_enter_child(size_t limit)
{
    heap_limit = heap_size + limit;
    JS_SetGCThreshold(runtime, heap_size + FIRST_COLLECTION_AFTER);
#ifndef __SANITIZE_ADDRESS__
    spare_room = SPARE_BYTES_MAX;
#endif
}
