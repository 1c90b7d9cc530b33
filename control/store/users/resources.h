/*
 * The small store that cosd keeps for a gatekeeper whose manifest asks for one: one for each user
 * and resource, whichever gadgets are bound to it. All of a user's share one quota.
 */
#ifndef COS_STORE_USERS_RESOURCES_H
#define COS_STORE_USERS_RESOURCES_H

#include "store/records/scope.h"
#include "store/redis/store.h"

enum { RESOURCE_QUOTA = 64 * 1024 * 1024, RESOURCE_KEY_OVERHEAD = 256 };

struct resource_store {
    char user[ID_SIZE];
    char hash[HASH_SIZE]; /* of the gatekeeper's name and the resource's URL */
};

/* Of a scope. */
struct resource_store resource_of(const struct scope *scope);

/*
 * Names a write, so that making it again, however late, changes nothing. Each `index` of a binding
 * has serials that only grow.
 */
struct write_id {
    const char *binding;
    size_t index;
    int64_t serial;
};

/* Gives a string of any bytes, or NULL. */
void resource_get(const struct resource_store *resource, struct span key, value_cb *done,
                  void *arg);

/* Gives an array of keys in byte order. An empty `after` starts from the first. */
void resource_list(const struct resource_store *resource, struct span prefix, struct span after,
                   size_t limit, value_cb *done, void *arg);

/* Gives true if it has no keys and no readers. */
void resource_is_unused(const struct resource_store *resource, value_cb *done, void *arg);

/* Copies the keys that `to` lacks, a few at a time, even past its user's quota. */
void resource_copy(const struct resource_store *from, const struct resource_store *to,
                   value_cb *done, void *arg);

/* A NULL `value` deletes. Nothing was written if the fault is a FAULT_LIMIT. */
void resource_write(const struct resource_store *resource, const struct write_id *id,
                    struct span key, const struct span *value, value_cb *done, void *arg);

#endif
