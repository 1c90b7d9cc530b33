/*
 * What this node has made of something large that it read about a gadget. Whoever takes it from
 * here must check that it is current. It is dropped when it has not been used for ten minutes, when
 * room is needed, and when Redis may have lost writes.
 */
#ifndef COS_STORE_GADGETS_CACHE_H
#define COS_STORE_GADGETS_CACHE_H

#include "base/list.h"
#include "data/pool.h"

struct cache {
    struct list by_use; /* LIST_OF() itself */
    size_t rows_max, rows;
    void *by_gadget;
};

void *cache_get(struct cache *cache, const char *gadget); /* or NULL */

/* `value` is in `pool`, which is now held, and has about so many `rows`. */
void cache_put(struct cache *cache, const char *gadget, struct pool *pool, void *value,
               size_t rows);

#endif
