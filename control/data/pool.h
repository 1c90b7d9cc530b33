/*
 * Memory that is freed all at once, with whatever else has been given to it. Each transaction and
 * each operation has a pool, so that what is read into it needs no freeing of its own.
 *
 * Whoever needs a result after its callback holds the result's pool with KEEP(). An operation never
 * holds its caller's pool, so there are no cycles.
 */
#ifndef COS_DATA_POOL_H
#define COS_DATA_POOL_H

#include <jansson.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/span.h"

struct pool;

NEVER_NULL struct pool *pool_new(void);
struct pool *pool_ref(struct pool *pool);
void pool_unref(struct pool *pool); /* NULL is fine */

NEVER_NULL void *pool_alloc(struct pool *pool, size_t size); /* all zeros */
NEVER_NULL void *pool_copy(struct pool *pool, const void *bytes, size_t size);

/* A new struct, with these members set. */
#define POOL_NEW(pool, type, ...) ((type *)pool_copy(pool, &(type){ __VA_ARGS__ }, sizeof(type)))

char *pool_text(struct pool *pool, const char *text); /* NULL gives NULL */
NEVER_NULL char *pool_span(struct pool *pool, struct span text);
NEVER_NULL char *pool_take_buf(struct pool *pool, struct buf *text); /* and frees it */
NEVER_NULL PRINTF_LIKE(2, 3) char *pool_printf(struct pool *pool, const char *format, ...);

/* Each returns `value`, which may be NULL. The first takes the reference; the second adds one. */
json_t *pool_take(struct pool *pool, json_t *value);
json_t *pool_share(struct pool *pool, json_t *value);

/* `release` is called as the pool ends; the last that was added is the first. */
void pool_on_free(struct pool *pool, void (*release)(void *arg), void *arg);

/* `other` lasts for at least as long as `pool`. */
void pool_hold(struct pool *pool, struct pool *other);

/* Is `thing`, which may be NULL, and which now lasts as long as `keeper`. Both have a `pool`. */
#define KEEP(keeper, thing)                                                                        \
    ((__typeof__(&*(thing)))pool_keep((keeper)->pool, thing, offsetof(__typeof__(*(thing)), pool)))
void *pool_keep(struct pool *pool, const void *thing, size_t offset);

#endif
