/*
 * An agent's requests for introductions, which are a table of its ledger. Each operation gives what
 * the API shows, and `agent` is as in introductions.h. The JSON that they are given is the API's.
 */
#ifndef COS_KERNEL_AGENTS_REQUESTS_H
#define COS_KERNEL_AGENTS_REQUESTS_H

#include "kernel/core/principal.h"
#include "store/records/role.h"

/* Asking again for what is pending gives that request. */
void request_make(struct principal *agent, json_t *given, value_cb *done, void *arg);

/* Gives an array of them all, or of those that are pending, oldest first. */
void requests_list(const char *agent, bool only_pending, value_cb *done, void *arg);

/* `who` is its user. `choice` and `message` may be NULL. */
void request_grant(struct principal *who, struct principal *agent, int64_t id, json_t *choice,
                   value_cb *done, void *arg);
void request_deny(struct principal *who, struct principal *agent, int64_t id, json_t *message,
                  value_cb *done, void *arg);

/* The role of this name; or ROLE_NONE, with `fault`, if an agent cannot have it. */
enum role agent_role_named(struct span name, struct fault *fault);

#endif
