/* The other nodes that share this Redis. Each is alive for as long as its key is (heartbeat.h). */
#ifndef COS_STORE_NODES_NODES_H
#define COS_STORE_NODES_NODES_H

#include "store/redis/store.h"

enum {
    NODE_LIFETIME_MS = 4000, /* of the key, from each heartbeat */
    /* How long after sending a heartbeat a node may count on it. The rest allows for clock rates.
     */
    NODE_TRUST_MS = 3500,
};

/* Gives {ID: null} of those that are alive. `done` may be NULL. */
void nodes_list(value_cb *done, void *arg);

/* Whether the last such list was empty. It is a hint. */
bool nodes_alone(void);

/* How many that list had, with this one. */
size_t nodes_count(void);

#endif
