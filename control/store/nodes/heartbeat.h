/* This node is alive for as long as it renews its key in Redis. */
#ifndef COS_STORE_NODES_HEARTBEAT_H
#define COS_STORE_NODES_HEARTBEAT_H

#include "store/redis/store.h"

/*
 * Opens the store, and starts the heartbeat. `lapsed` is called when this node has looked dead for
 * a while, so that others may have taken some of its leases.
 */
void node_join(struct store_config config, void (*lapsed)(void));

/* Tells other nodes that this one has gone. */
void node_leave(value_cb *done, void *arg);

#endif
