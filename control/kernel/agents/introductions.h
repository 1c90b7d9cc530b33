/*
 * An agent's gadgets. The gadget's record is the truth, and the agent's has a reservation for each,
 * which is written first. `agent` is an agent's principal, or a principal_for_agent().
 */
#ifndef COS_KERNEL_AGENTS_INTRODUCTIONS_H
#define COS_KERNEL_AGENTS_INTRODUCTIONS_H

#include "kernel/sharing/access.h"

/* Gives them all, newest first, each as gadget_open() gives it. */
void introductions_list(struct principal *agent, access_page_cb *done, void *arg);

/* `who` is its user. Replaces the role, if it has one. Gives the agent's access. */
void introduction_make(struct principal *who, struct principal *agent, struct span gadget,
                       enum role role, access_cb *done, void *arg);

/* One that it does not have is no fault. `done` may be NULL. */
void introduction_withdraw(struct principal *who, struct principal *agent, const char *gadget,
                           value_cb *done, void *arg);

OP_RESULT(introduction, struct introduction);

/* Reserves a name in the agent's `env`, and gives the introduction that the gadget is to have. */
void introduction_reserve(struct principal *agent, const char *gadget, const char *title,
                          enum role role, introduction_cb *done, void *arg);

/* Drops that reservation, unless it was made after `before`. */
void introduction_forget(const char *agent, const char *gadget, int64_t before);

#endif
