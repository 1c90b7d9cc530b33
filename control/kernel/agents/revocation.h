/* Ending what a token or an agent has under way, on every node. */
#ifndef COS_KERNEL_AGENTS_REVOCATION_H
#define COS_KERNEL_AGENTS_REVOCATION_H

#include <stdint.h>

/* Starts listening to other nodes. */
void revocations_watch(void);

/* The user's `token`, or all of their `agent`'s, no longer exists. The other is NULL. */
void revocation_enforce(const char *user, const char *token, const char *agent);

/* Has every node read the tokens of this user that it has let in, and end those that are gone. */
void revocation_announce(const char *user);

/* Rises whenever this node acts on either. */
uint64_t revocations_count(void);

/* Ends an agent's passes to `gadget`; or, with NULL, all of them and its running code. */
void revocation_interrupt(const char *agent, const char *gadget);

#endif
