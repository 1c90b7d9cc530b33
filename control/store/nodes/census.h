/*
 * Asking every node a question whose answers are too large for the bus. The bus carries the
 * question and each node's "done"; the answers wait in Redis for a few seconds.
 */
#ifndef COS_STORE_NODES_CENSUS_H
#define COS_STORE_NODES_CENSUS_H

#include "store/redis/store.h"

/* Gives this node's answer, an object. */
typedef void census_fn(value_cb *done, void *arg);

/* Starts answering other nodes. */
void census_open(census_fn *answer);

/* Gives {NODE: answer}, for all that are alive; null for one that took over two seconds. */
void census_take(value_cb *done, void *arg);

#endif
