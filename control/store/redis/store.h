/*
 * This node's place in Redis. Everything but watched transactions shares one connection, so queries
 * run, and call back, in the order in which they were sent.
 */
#ifndef COS_STORE_REDIS_STORE_H
#define COS_STORE_REDIS_STORE_H

#include "data/id.h"
#include "op/op.h"
#include "store/redis/redis.h"
#include "store/redis/rows.h"

struct store_config {
    struct redis_address *address;
    const char *prefix;
    const char *node; /* this node's id, which outlives the process */
    const char *link; /* where other nodes reach it; may be empty */

    /* The connection ended. Redis may have lost writes, and this node's leases no longer count. */
    void (*lost)(void);
};

/* What `config` points to is kept. */
void store_open(const struct store_config *config);

const char *store_node(void);
const char *store_link(void);

/* Names this node's present connection. A lease counts only during the run that took it. */
const char *store_run(void);

/* Gives that node's present run; an empty string if it is not alive. */
void store_get_run(const char *node, value_cb *done, void *arg);

void store_send(struct query *query, query_cb *done, void *arg);

/* For a write that must work on a full Redis, and is not a transaction: see room_spare(). */
void store_make_room(void);

/* Passes `done` what `convert` makes of the replies. Either may be NULL. */
void store_ask(struct query *query, json_t *(*convert)(redisReply **replies), value_cb *done,
               void *arg);

/* Finishes `op` (op/op.h) with the record that the first reply holds, or with none. */
void store_read(struct query *query, const struct record_type *type, void *op);

void store_ping(value_cb *done, void *arg);

#endif
