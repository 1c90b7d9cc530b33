/*
 * The one backup, restore or rotation that a node does at a time. Its client drives it by calls,
 * one after another, and nothing runs between them. It has a connection of its own, which works
 * while a restore keeps the others closed.
 */
#ifndef COS_BACKUP_JOB_H
#define COS_BACKUP_JOB_H

#include "store/redis/store.h"

typedef void job_step(redisReply **replies);

/* `given` is kept. `closed` ends all that this node has let in. */
void jobs_open(struct redis_address *given, void (*closed)(void));

/* False, with a fault, if there is one already. `cleanup` is called by job_end(). */
bool job_begin(void (*cleanup)(void), struct fault *fault);
void job_end(void);

/*
 * Begins a call, which ends with job_answer() or job_fail(). False, and it has ended, if the job
 * has failed before.
 */
bool job_call(value_cb *done, void *arg);
void job_answer(json_t *value); /* takes it */
void job_fail(const struct fault *fault);

/*
 * A fault fails the job in place of the step; but if there is a `conflicted`, that is called when a
 * watched key has changed. A query with no step must have another after it, before the call ends.
 */
void job_send(struct query *query, job_step *step);
void job_try(struct query *query, job_step *step, void (*conflicted)(void));

/* For tidying up: nothing depends on the outcome. */
void job_send_and_forget(struct query *query);

/* Ends this node's other connections. They stay closed while KEY_RESTORING exists. */
void job_close_others(void);

/*
 * Finds the keys whose names, after the prefix, match `pattern`. `found` gets a new object: by hash
 * tag, an object of names. It fails if another deployment's keys are among them.
 */
void job_survey(const char *pattern, void (*found)(json_t *tags));

#endif
