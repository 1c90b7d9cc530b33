/* The bindings that every agent has, from the gatekeepers that an admin has set to `enabled`. */
#ifndef COS_KERNEL_AGENTS_PROVIDED_H
#define COS_KERNEL_AGENTS_PROVIDED_H

#include "kernel/core/principal.h"
#include "store/records/binding.h"

struct binding_list {
    struct pool *pool;
    struct bindings all;
};
OP_RESULT(binding_list, struct binding_list);

/* Makes those that the agent lacks. Gives the bindings that its `env` has now. */
void provided_bindings(struct principal *agent, binding_list_cb *done, void *arg);

/* Whether such a binding has this name, or would have if its gatekeeper were enabled. */
bool provided_name_is_reserved(struct pool *pool, const char *name);

/* A binding's name in capitals, such as TEAM_BOARD for "Team board".  */
const char *env_name_from(struct pool *pool, const char *title);

#endif
