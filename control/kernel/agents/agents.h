/* A user's agents (store/records/agent.h): making and deleting one, and what it has read. */
#ifndef COS_KERNEL_AGENTS_AGENTS_H
#define COS_KERNEL_AGENTS_AGENTS_H

#include "kernel/core/principal.h"
#include "store/users/keyring.h"

extern const struct fault fault_no_agent;

/* Gives the user's agent of this name, creating it if need be. `who` may be NULL. */
void agent_obtain(struct principal *who, const char *user, const char *user_name, struct span name,
                  agent_cb *done, void *arg);

/* `agent` is a principal_for_agent() of `who`. */
void agent_delete(struct principal *who, struct principal *agent, value_cb *done, void *arg);

/* Forgets what it has read. */
void agent_clear_sources(struct principal *who, const char *agent, value_cb *done, void *arg);

/* Gives {sources, prohibited, cursor}, as the API shows them. */
void agent_list_sources(const char *agent, value_cb *done, void *arg);

/* As the API shows it. */
json_t *agent_shape(const struct agent *agent);

#endif
