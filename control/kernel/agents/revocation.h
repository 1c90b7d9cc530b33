/*
 * Ending what a token or an agent has under way, on every node. `fault` and `done` are as for
 * recall() in store/nodes/recall.h.
 */
#ifndef COS_KERNEL_AGENTS_REVOCATION_H
#define COS_KERNEL_AGENTS_REVOCATION_H

#include <stdint.h>

#include "data/fault.h"

/* The user's `token`, or all of their `agent`'s, no longer exists. The other is NULL. */
void revocation_enforce(const char *user, const char *token, const char *agent,
                        const struct fault *fault, value_cb *done, void *arg);

/* Rises whenever this node acts on that, wherever it happened. */
uint64_t revocations_count(void);

/* Ends an agent's passes to `gadget`; or, with NULL, all of them and its running code. */
void revocation_interrupt(const char *agent, const char *gadget, const struct fault *fault,
                          value_cb *done, void *arg);

/* These act on a RECALL_TOKENS and a RECALL_AGENT. */
void revocations_recheck_tokens(const json_t *subject);
void revocations_recheck_agent(const json_t *subject);

#endif
