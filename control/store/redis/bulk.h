/*
 * Queries that move much data. They stay off the shared connection, a node has one under way at a
 * time, and their bytes are handled aside (op/aside.h). So Redis serves others between any two.
 */
#ifndef COS_STORE_REDIS_BULK_H
#define COS_STORE_REDIS_BULK_H

#include "store/redis/store.h"

/* What one query should carry, unless a single value is larger. */
enum { BULK_BYTES = 512 * 1024 };

/*
 * store_ask() for a read that is no transaction, and may give that many bytes. `convert` may run on
 * another thread.
 */
void bulk_ask(struct query *query, size_t bytes, json_t *(*convert)(redisReply **replies),
              value_cb *done, void *arg);

/*
 * Sends the query of about `bytes` that `build` makes from `arg`, perhaps on another thread. A
 * `guard`, unless NULL, is a WATCH and a command that must answer 1, or there is
 * `fault_code_changing`.
 */
void bulk_write(struct query *guard, size_t bytes, void (*build)(struct query *query, void *arg),
                value_cb *done, void *arg);
extern const struct fault fault_code_changing;

#endif
