/* A hash table from integer ids, which a peer may choose, to non-NULL pointers. Zeros are empty. */
#ifndef COS_BASE_IDMAP_H
#define COS_BASE_IDMAP_H

#include <stddef.h>
#include <stdint.h>

struct idmap {
    struct idmap_entry *entries;
    size_t size, count;
    uint64_t seed;
};

void *idmap_get(const struct idmap *map, int64_t id);
void idmap_put(struct idmap *map, int64_t id, void *value); /* replaces */
void *idmap_remove(struct idmap *map, int64_t id);          /* returns what was there */

/* Start with *position = 0; NULL at the end. The map must not change meanwhile. */
void *idmap_next(const struct idmap *map, size_t *position);

void idmap_free(struct idmap *map); /* not the values; leaves it empty and usable */

#endif
