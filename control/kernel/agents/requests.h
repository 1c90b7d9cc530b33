/*
 * An agent's requests for introductions: the table `requests` of its book (store/gadgets/book.h).
 * Each operation gives what the API shows, and `agent` is as in introductions.h.
 */
#ifndef COS_KERNEL_AGENTS_REQUESTS_H
#define COS_KERNEL_AGENTS_REQUESTS_H

#include "kernel/core/principal.h"
#include "kernel/sharing/graph.h"

/* Asking again for what is pending gives that request. */
void request_make(struct principal *agent, json_t *given, value_cb *done, void *arg);

/* Gives {requests, cursor}, oldest first. */
void requests_list(const char *agent, value_cb *done, void *arg);

/* `who` is its user. `choice` and `message` may be NULL. */
void request_grant(struct principal *who, struct principal *agent, json_t *id, json_t *choice,
                   value_cb *done, void *arg);
void request_deny(struct principal *who, const char *agent, json_t *id, json_t *message,
                  value_cb *done, void *arg);

/* The role of this name; or ROLE_NONE, with `fault`, if an agent cannot have it. */
enum role agent_role_named(json_t *name, struct fault *fault);

#endif
