#include "kernel/actions/action.h"

struct event *action_log(struct ledger *ledger, const struct action *action, const char *event)
{
    return ledger_log(ledger, (struct event){ .name = event,
                                              .action = action->id,
                                              .binding = action->binding,
                                              .title = action->title,
                                              .account_of = action->user_name });
}

struct event *action_close(struct ledger *ledger, struct action *action, enum action_state state,
                           const char *event)
{
    action->approved = action->retried = action->reverting = false;
    action->claim = NULL;
    action->state = state;
    action->finished = ledger->now;
    ledger_set_open(ledger, action, false);
    return action_log(ledger, action, event);
}

struct decider *action_decider(struct ledger *ledger, const struct principal *who)
{
    return RECORD_NEW(ledger->pool, decider, .user = pool_text(ledger->pool, who->name),
                      .by_operator = who->by_operator);
}

void action_set_part(struct action *action, enum action_part part, struct record *value)
{
    action->parts[part] = value;
    action->parts_set |= 1U << part;
}
