/*
 * An agent's gadgets. The gadget's record is the truth: its `agents` is {ID: {user, userName, role,
 * envName}}, and gadget_open() gives the lower of that role and the user's own. The agent's record
 * has `gadgets`, {ID: {envName, created}}: hints, written first, which also keep the names apart.
 *
 * `agent` is an agent's principal, or a principal_for_agent().
 */
#ifndef COS_KERNEL_AGENTS_INTRODUCTIONS_H
#define COS_KERNEL_AGENTS_INTRODUCTIONS_H

#include "kernel/core/principal.h"
#include "kernel/sharing/graph.h"

/* Gives {gadgets: [record], cursor: null}, newest first, each as gadget_open() gives it. */
void introductions_list(struct principal *agent, value_cb *done, void *arg);

/* `who` is its user. Replaces the role, if it has one. Gives the record as the agent sees it. */
void introduction_make(struct principal *who, struct principal *agent, struct span gadget,
                       enum role role, value_cb *done, void *arg);

/* One that it does not have is no fault. `done` may be NULL. */
void introduction_withdraw(struct principal *who, struct principal *agent, const char *gadget,
                           value_cb *done, void *arg);

/* gadget_create_from() for an agent. The gadget starts with the agent's sources. */
void introduction_create(struct principal *agent, json_t *draft, value_cb *done, void *arg);

/* The gadget to which an agent's record has given this name in `env`; or NULL. */
const char *introduction_named(const json_t *record, const char *name);

#endif
