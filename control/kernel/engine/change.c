#include "kernel/engine/change.h"

#include "kernel/core/audit.h"
#include "kernel/engine/turns.h"

struct running {
    OP_HEADER;
    struct principal *who;
    rule_fn *rule;
};

static bool decide(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct running *op = arg;
    ledger->user = op->who && op->who->kind != PRINCIPAL_AGENT ? op->who->user : NULL;
    ledger->now = clock_now();
    return op->rule(ledger, op->op.arg, fault);
}

static struct ledger_notes annotate(struct ledger *ledger, void *arg)
{
    const struct running *op = arg;
    json_t *entries = pool_take(ledger->pool, json_array());
    FOR_EACH (event, ledger->events) {
        event->gadget = event->gadget ? event->gadget : ledger->gadget->id;
        if (!event->agent && ledger->gadget->is_agent)
            event->agent = ledger->gadget->title;
        json_array_append(entries, audit_entry(ledger->pool, op->who, *event));
    }
    return (struct ledger_notes){ entries, turns_audiences(ledger) };
}

void change_run(struct change change, ledger_cb *done, void *arg)
{
    struct running *op = ledger_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, change.who);
    op->rule = change.rule;
    struct ledger_request request = {
        change.gadget, change.wanted, change.audience, change.hint, change.rule ? decide : NULL,
        annotate
    };
    ledger_change(&request, ledger_op_finish, op);
}
