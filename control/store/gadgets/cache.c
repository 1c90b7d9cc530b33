#include "store/gadgets/cache.h"

#include <search.h>
#include <stdlib.h>

#include "store/redis/store.h"

enum { LINGER_MS = 10 * 60 * 1000, OWN_ROWS = 2 /* what an empty one costs */ };

struct cached {
    char gadget[ID_SIZE]; /* the key in `by_gadget` */
    char run[ID_SIZE];
    struct cache *cache;
    struct list place;
    struct timer linger;
    struct pool *pool;
    void *value;
    size_t rows;
};

static void entry_drop(void *arg)
{
    struct cached *entry = arg;
    tdelete(entry, &entry->cache->by_gadget, id_compare);
    list_remove(&entry->place);
    timer_stop(&entry->linger);
    entry->cache->rows -= entry->rows;
    pool_unref(entry->pool);
    free(entry);
}

void *cache_get(struct cache *cache, const char *gadget)
{
    struct cached **found = tfind(gadget, &cache->by_gadget, id_compare);
    if (!found || strcmp((*found)->run, store_run()) != 0)
        return NULL;
    list_remove(&(*found)->place);
    list_append(&cache->by_use, &(*found)->place);
    timer_start(&(*found)->linger, LINGER_MS, entry_drop, *found);
    return (*found)->value;
}

void cache_put(struct cache *cache, const char *gadget, struct pool *pool, void *value, size_t rows)
{
    struct cached *entry = xmalloc(sizeof *entry);
    *entry = (struct cached){
        .cache = cache, .pool = pool_ref(pool), .value = value, .rows = OWN_ROWS + rows
    };
    id_copy(entry->gadget, gadget);
    id_copy(entry->run, store_run());
    struct cached **found = tfind(entry, &cache->by_gadget, id_compare);
    if (found)
        entry_drop(*found);
    while (cache->rows && cache->rows + entry->rows > cache->rows_max)
        entry_drop(CONTAINER_OF(list_shift(&cache->by_use), struct cached, place));
    cache->rows += entry->rows;
    tsearch(entry, &cache->by_gadget, id_compare);
    list_append(&cache->by_use, &entry->place);
    timer_start(&entry->linger, LINGER_MS, entry_drop, entry);
}
