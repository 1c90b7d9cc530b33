/* The bindings that every agent has, from the gatekeepers that an admin has set to `enabled`. */
#ifndef COS_KERNEL_AGENTS_PROVIDED_H
#define COS_KERNEL_AGENTS_PROVIDED_H

#include "kernel/core/principal.h"

/* Makes those that the agent lacks. Gives the bindings that its `env` has now, by name. */
void provided_bindings(struct principal *agent, value_cb *done, void *arg);

/* Whether such a binding has this name, or would have if its gatekeeper were enabled. */
bool provided_name_is_reserved(const char *name);

/* A binding's name in capitals, such as TEAM_BOARD for "Team board". The caller frees it. */
char *env_name_from(const char *title);

#endif
