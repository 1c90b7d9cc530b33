#include "data/pool.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 2048 };

struct cleanup {
    struct cleanup *next;
    void (*release)(void *arg);
    void *arg;
};

struct block {
    struct block *next;
    max_align_t bytes[];
};

struct pool {
    unsigned refs;
    struct cleanup *cleanups;
    struct block *blocks;
    char *spare;
    size_t spare_bytes;
    max_align_t first[];
};

struct pool *pool_new(void)
{
    /* Small enough for malloc()'s fastest path, and large enough for most operations. */
    const size_t size = 1000;
    struct pool *pool = xmalloc(size);
    *pool = (struct pool){ .refs = 1,
                           .spare = (char *)pool->first,
                           .spare_bytes = size - sizeof *pool };
    return pool;
}

struct pool *pool_ref(struct pool *pool)
{
    pool->refs++;
    return pool;
}

void pool_unref(struct pool *pool)
{
    if (!pool || --pool->refs)
        return;
    for (const struct cleanup *cleanup = pool->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->arg);
    for (struct block *block = pool->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(pool);
}

static char *add_block(struct pool *pool, size_t size)
{
    struct block *block = xmalloc(sizeof *block + size);
    block->next = pool->blocks;
    pool->blocks = block;
    return (char *)block->bytes;
}

void *pool_alloc(struct pool *pool, size_t size)
{
    size = (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
    if (size > pool->spare_bytes && size > BLOCK_BYTES / 4)
        return memset(add_block(pool, size), 0, size);
    if (size > pool->spare_bytes) {
        pool->spare = add_block(pool, BLOCK_BYTES);
        pool->spare_bytes = BLOCK_BYTES;
    }
    pool->spare += size;
    pool->spare_bytes -= size;
    return memset(pool->spare - size, 0, size);
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
    return memcpy(pool_alloc(pool, size), bytes, size);
}

char *pool_span(struct pool *pool, struct span text)
{
    char *copy = pool_alloc(pool, text.len + 1);
    return text.len ? memcpy(copy, text.data, text.len) : copy;
}

char *pool_take_buf(struct pool *pool, struct buf *text)
{
    char *copy = pool_span(pool, buf_span(text));
    buf_free(text);
    return copy;
}

char *pool_text(struct pool *pool, const char *text)
{
    return text ? pool_span(pool, span_of(text)) : NULL;
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    pool_on_free(pool, free, text);
    return text;
}

void pool_on_free(struct pool *pool, void (*release)(void *arg), void *arg)
{
    pool->cleanups = POOL_NEW(pool, struct cleanup, pool->cleanups, release, arg);
}

static void release_value(void *value)
{
    json_decref(value);
}

json_t *pool_take(struct pool *pool, json_t *value)
{
    if (value)
        pool_on_free(pool, release_value, value);
    return value;
}

json_t *pool_share(struct pool *pool, json_t *value)
{
    return pool_take(pool, json_incref(value));
}

static void release_pool(void *pool)
{
    pool_unref(pool);
}

void pool_hold(struct pool *pool, struct pool *other)
{
    if (other != pool)
        pool_on_free(pool, release_pool, pool_ref(other));
}

void *pool_keep(struct pool *pool, const void *thing, size_t offset)
{
    if (thing)
        pool_hold(pool, *(struct pool *const *)((const char *)thing + offset));
    return (void *)thing;
}
