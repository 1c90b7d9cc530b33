#include "kernel/host/gate.h"

#include "kernel/bindings/bindings.h"
#include "kernel/core/users.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/rechecks.h"
#include "kernel/observers/verify.h"
#include "kernel/sharing/graph.h"
#include "kernel/sharing/openings.h"
#include "store/gadgets/shares.h"
#include "store/users/standings.h"

struct passage {
    OP_HEADER;
    const struct binding *binding;
    struct ledger *ledger;
    int64_t since; /* from when verdicts stood, as it began */
    bool renewed;
};

static void passage_start(struct passage *op);

static void passage_renewed(void *arg, const struct fault *fault, struct verification *verification)
{
    struct passage *op = arg;
    op->renewed = true;
    if (fault)
        op_end(op, fault);
    else
        passage_start(op);
}

/* Whether the binding's user, who is not shut out, has a verdict that is too old to send data on.
 */
static bool has_aged(struct passage *op)
{
    const struct scope *scope = &op->binding->scope;
    FOR_EACH (source, *ledger_sources(op->ledger))
        if (admission_is_lacking(op->ledger, source, scope->user, op->since))
            return !text_equal(scope->user_name, USER_OPERATOR);
    return false;
}

static void passage_judge(struct passage *op, bool has_access)
{
    const struct binding *binding = op->binding;
    const struct scope *scope = &binding->scope;
    struct fault fault;
    if (!has_access) {
        op_end(op, FAULT(FAULT_DENIED,
                         "The binding %s uses the account of %s, who has no access to the gadget.",
                         binding->name, scope->user_name));
    } else if (!flows_let_out(op->ledger, binding, &fault)) {
        recheck_if_due(op->ledger, scope);
        op_end(op, &fault);
    } else if (!has_aged(op)) {
        ledger_op_finish(op, NULL, op->ledger);
    } else if (op->renewed) {
        op_end(op,
               FAULT(FAULT_UNVERIFIED,
                     "The binding %s is paused while %s is being verified. Try again in a moment.",
                     binding->name, scope->user_name));
    } else {
        verify_run((struct verify_order){ binding->gadget, scope->user, scope->user_name,
                                          .since = op->since },
                   passage_renewed, op);
    }
}

/* A member of a group counts only once they have come in. */
static void passage_got_graph(void *arg, const struct fault *fault, struct graph *graph)
{
    struct passage *op = arg;
    const char *user = op->binding->scope.user;
    if (fault)
        op_end(op, fault);
    else
        passage_judge(op, graph_person(graph, user) && reach_find(graph_reach(graph), user));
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
        shares_load_for(op->ledger->gadget,
                        &(struct user){ .id = scope->user, .name = scope->user_name },
                        passage_got_graph, op);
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
static void passage_start(struct passage *op)
{
    const struct binding *binding = op->binding;
    ledger_glance(binding->gadget,
                  (struct wanted){ .tables = WANT_SOURCES, .observer = binding->scope.user },
                  passage_got_ledger, op);
    binding_open(binding->gadget, span_of(binding->name), binding->id, passage_opened, op);
}

void gate_pass(const struct binding *binding, ledger_cb *done, void *arg)
{
    struct passage *op = ledger_op_new(sizeof *op, done, arg);
    op->binding = binding;
    op->since = verdicts_since();
    passage_start(op);
}

bool gate_is_marked(struct ledger *ledger, const struct binding *binding)
{
    const struct source *source = ledger_source(ledger, binding->source);
    return source && source->read && !source->rebound;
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
