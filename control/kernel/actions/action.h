/* What the rules of the queue share. No I/O. */
#ifndef COS_KERNEL_ACTIONS_ACTION_H
#define COS_KERNEL_ACTIONS_ACTION_H

#include "kernel/core/principal.h"
#include "kernel/engine/turns.h"

/* Each returns the audit event, to which more may be added. */
struct event *action_log(struct ledger *ledger, const struct action *action, const char *event);
struct event *action_close(struct ledger *ledger, struct action *action, enum action_state state,
                           const char *event);

/* For an action to name who has decided about it. */
struct decider *action_decider(struct ledger *ledger, const struct principal *who);

/* Has the part written, or with NULL removed. */
void action_set_part(struct action *action, enum action_part part, struct record *value);

#endif
