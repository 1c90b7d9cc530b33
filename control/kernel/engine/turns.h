/* Whose turn it is among a ledger's open actions: a person's, or an attempt's. No I/O. */
#ifndef COS_KERNEL_ENGINE_TURNS_H
#define COS_KERNEL_ENGINE_TURNS_H

#include "store/gadgets/ledger.h"

/* The binding that it was submitted through; NULL if that has been removed. */
struct binding *action_binding(struct ledger *ledger, const struct action *action);

/* Whether its user is not the gadget's owner, or may not be: a restore does not know. */
bool binding_is_lent(const struct ledger *ledger, const struct binding *binding);

/* Whether it is pending, and neither its person nor a rule of theirs has approved it. */
bool action_is_undecided(struct ledger *ledger, const struct action *action);

/* Whether it has failed, or nobody knows. */
bool action_is_stuck(const struct action *action);

/* Those that will get no further without their person. */
struct actions turns_waiting(struct ledger *ledger);

/* The other open ones: they are being sent or reverted, or will be in their turn. */
struct actions turns_under_way(struct ledger *ledger);

/* For each binding, the one whose turn it is, if it may run. */
struct actions turns_runnable(struct ledger *ledger);

/* Who must have a hint to this gadget (store/gadgets/ledger.h). */
struct texts turns_audiences(struct ledger *ledger);

#endif
