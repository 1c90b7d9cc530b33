#include "base/idmap.h"

#include <stdlib.h>
#include <sys/random.h>

#include "base/alloc.h"

/* Tables this small are not worth a system call to protect from chosen collisions. */
enum { SMALLEST = 8, SEEDED_FROM = 256 };

struct idmap_entry {
    int64_t id;
    void *value;
};

static size_t home_of(const struct idmap *map, int64_t id)
{
    uint64_t hash = ((uint64_t)id ^ map->seed) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return (hash >> 32) & (map->size - 1);
}

/* The entry for `id`, or the free one where it would go. */
static struct idmap_entry *find(const struct idmap *map, int64_t id)
{
    size_t at = home_of(map, id);
    while (map->entries[at].value && map->entries[at].id != id)
        at = (at + 1) & (map->size - 1);
    return &map->entries[at];
}

static void grow(struct idmap *map)
{
    struct idmap old = *map;
    map->size = old.size ? old.size * 2 : SMALLEST;
    map->entries = xcalloc(map->size, sizeof *map->entries);
    if (map->size == SEEDED_FROM && getrandom(&map->seed, sizeof map->seed, 0) < 0)
        abort();
    for (size_t i = 0; i < old.size; i++)
        if (old.entries[i].value)
            *find(map, old.entries[i].id) = old.entries[i];
    free(old.entries);
}

void *idmap_get(const struct idmap *map, int64_t id)
{
    return map->count ? find(map, id)->value : NULL;
}

void idmap_put(struct idmap *map, int64_t id, void *value)
{
    if (map->count >= map->size / 2)
        grow(map);
    struct idmap_entry *entry = find(map, id);
    map->count += !entry->value;
    *entry = (struct idmap_entry){ id, value };
}

void *idmap_remove(struct idmap *map, int64_t id)
{
    struct idmap_entry *entry = map->count ? find(map, id) : NULL;
    if (!entry || !entry->value)
        return NULL;
    void *value = entry->value;
    /* Entries that probed past the gap move back into it. */
    size_t mask = map->size - 1, gap = (size_t)(entry - map->entries);
    for (size_t at = (gap + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].id)) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].value = NULL;
    map->count--;
    return value;
}

void *idmap_next(const struct idmap *map, size_t *position)
{
    while (*position < map->size) {
        void *value = map->entries[(*position)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void idmap_free(struct idmap *map)
{
    free(map->entries);
    *map = (struct idmap){ 0 };
}
