#include "kernel/host/gate.h"

#include "kernel/bindings/bindings.h"
#include "kernel/core/users.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/rechecks.h"
#include "kernel/sharing/openings.h"
#include "kernel/sharing/sharing.h"
#include "store/users/standings.h"

struct passage {
    OP_HEADER;
    const struct binding *binding;
    struct ledger *ledger;
};

static void passage_judge(struct passage *op, bool has_access)
{
    const struct binding *binding = op->binding;
    struct fault fault;
    if (has_access)
        recheck_if_due(op->ledger, &binding->scope);
    if (!has_access)
        op_end(op, FAULT(FAULT_DENIED,
                         "The binding %s uses the account of %s, who has no access to the gadget.",
                         binding->name, binding->scope.user_name));
    else
        ledger_op_finish(op, flows_let_out(op->ledger, binding, &fault) ? NULL : &fault,
                         op->ledger);
}

static void passage_got_roster(void *arg, const struct fault *fault, struct reach *roster)
{
    struct passage *op = arg;
    if (fault)
        op_end(op, fault);
    else
        passage_judge(op, reach_find(roster, op->binding->scope.user));
}

static void passage_opened(void *arg, const struct fault *fault, struct binding *stored)
{
    struct passage *op = arg;
    const struct scope *scope = &op->binding->scope;
    if (fault || !op->ledger)
        op_end(op, fault ? fault : op_note(op, &fault_no_gadget));
    else if (text_equal(op->ledger->gadget->owner, scope->user) ||
             text_equal(scope->user_name, USER_OPERATOR))
        passage_judge(op, !suspensions_include(scope->user));
    else
        sharing_roster(op->binding->gadget, passage_got_roster, op);
}

static void passage_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct passage *op = arg;
    op->ledger = KEEP(op, ledger);
    if (ledger)
        openings_watch(ledger->gadget);
    op_note(op, fault);
}

/* The two reads share a round trip, and are answered in order. */
void gate_pass(const struct binding *binding, ledger_cb *done, void *arg)
{
    struct passage *op = ledger_op_new(sizeof *op, done, arg);
    op->binding = binding;
    ledger_glance(binding->gadget,
                  (struct wanted){ .tables = WANT_SOURCES, .observer = binding->scope.user },
                  passage_got_ledger, op);
    binding_open(binding->gadget, span_of(binding->name), binding->id, passage_opened, op);
}

bool gate_is_marked(struct ledger *ledger, const struct binding *binding)
{
    const struct source *source = ledger_source(ledger, binding->source);
    return source && source->read;
}

void gate_read(struct ledger *ledger, const struct binding *binding, value_cb *done, void *arg)
{
    struct op *op = value_op_new(sizeof *op, done, arg);
    struct fault fault;
    if (ledger && !flows_let_read(ledger->gadget, binding, &fault))
        op_end(op, &fault);
    else if (!ledger || gate_is_marked(ledger, binding))
        op_end(op, NULL);
    else
        propagate_inflow(POOL_NEW(op->pool, struct inflow, .pool = op->pool, .binding = binding),
                         value_op_finish, op);
}
