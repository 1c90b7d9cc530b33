/*
 * Read, decide, write: steps that have a connection to themselves, so that they can WATCH. If a
 * watched key changes before the last step's MULTI, they start again from the first.
 */
#ifndef COS_STORE_REDIS_TRANSACTION_H
#define COS_STORE_REDIS_TRANSACTION_H

#include "store/redis/redis.h"

struct transaction;

/*
 * Before it returns, a step calls one of the three functions below. That keeps all steps on the
 * connection that is watching. The first step has no replies.
 */
typedef void step_cb(struct transaction *transaction, void *arg, redisReply **replies);

void transaction_send(struct transaction *transaction, struct query *query, step_cb *next);
void transaction_retry(struct transaction *transaction);
/* Takes `value`. */
void transaction_finish(struct transaction *transaction, const struct fault *fault, json_t *value);

/* The last step, if it has nothing to do but finish. */
step_cb transaction_written;

/*
 * The first step must send. `done` gets the result, or the fault of any query. Those of one `user`
 * get only a few of the connections at a time. Any word will do for it, and so will NULL.
 */
void transaction_run(const char *user, step_cb *first, value_cb *done, void *arg);

void transactions_open(struct redis_address *address);

#endif
