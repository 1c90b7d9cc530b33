/* Whether a Redis may be trusted with our data: its role, its configuration and the format. */
#ifndef COS_STORE_REDIS_FITNESS_H
#define COS_STORE_REDIS_FITNESS_H

#include "store/redis/query.h"

extern const char fitness_read_only[], fitness_restoring[];

/* These read what INFO gave. */
bool fitness_may_evict(const char *info);
bool fitness_persists(const char *info);

/* Adds questions that write nothing. */
void fitness_ask(struct query *query);

/*
 * Takes their replies, and returns why the server cannot be used at present, or NULL. It ends the
 * program if the format is not ours, or if the first server that it sees may evict keys.
 */
const char *fitness_judge(redisReply **replies);

/* If those replies show no format, adds the command that writes ours, and returns true. */
bool fitness_add_format(struct query *query, redisReply **replies);

/* Fills in and returns the fault for an error reply. A lasting cause is logged once a minute. */
const struct fault *fitness_explain(const char *error, struct fault *fault);

#endif
