/* A person's decision: it is checked, committed, carried out, and then reported. */
#include "kernel/accounts/resolve.h"
#include "kernel/actions/applier.h"
#include "kernel/actions/queue.h"
#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/core/text.h"
#include "kernel/engine/change.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"

enum answer_kind { ANSWER_LIST, ANSWER_ONE, ANSWER_NOTHING };

/* A rule is on whether or not what it has approved is slow to be sent. */
enum { RULE_WAIT_MS = 5000 };

struct deciding {
    OP_HEADER;
    struct call *call;
    decision_fn *rule;
    enum answer_kind answer;
    struct decision decision;
    int64_t wait; /* for it to be carried out, in milliseconds */
    bool hidden;  /* they could not be verified. The decision stands all the same. */
};

static void report(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct deciding *op = arg;
    json_t *states = pool_take(op->pool, json_array());
    for (size_t i = 0; !fault && i < op->decision.decided.count; i++) {
        const struct action *action = ledger_action(ledger, op->decision.decided.at[i]);
        if (action)
            json_array_append_new(
                states, (op->hidden ? shape_hidden : shape_for_person)(action, !action->approved));
    }
    value_op_finish(op, fault, op->answer == ANSWER_ONE ? json_array_get(states, 0) : states);
}

static void viewed(void *arg, const struct fault *fault, struct access *access)
{
    struct deciding *op = arg;
    op->hidden = fault != NULL;
    change_run((struct change){ .gadget = op->call->self, .wanted.actions = op->decision.decided },
               report, op);
}

static void carried_out(void *arg, const struct fault *fault, json_t *value)
{
    struct deciding *op = arg;
    if (!op_arrive(op, fault))
        return;
    if (op_note(op, NULL) || op->answer == ANSWER_NOTHING)
        op_end(op, op_note(op, NULL));
    else if (op->call->method->unverified)
        gadget_view(op->call->who, span_of(op->call->self), viewed, op);
    else
        viewed(op, NULL, NULL);
}

static void committed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct deciding *op = arg;
    op_expect(op);
    for (size_t i = 0; !fault && i < op->decision.bindings.count; i++) {
        op_expect(op);
        applier_run_for(op->call->self, op->decision.bindings.at[i], ledger->last_id, op->wait,
                        carried_out, op);
    }
    if (ledger)
        pool_hold(op->pool, ledger->pool);
    carried_out(op, fault, NULL);
}

static bool rule_decide(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct deciding *op = arg;
    return op->rule(ledger, &op->decision, fault);
}

static void checked(void *arg, const struct fault *fault, json_t *value)
{
    struct deciding *op = arg;
    if (!op_arrive(op, fault))
        return;
    if (op_note(op, NULL))
        op_end(op, op_note(op, NULL));
    else
        change_run((struct change){ op->call->who, op->call->self, rule_decide,
                                    .wanted.actions = op->decision.ids },
                   committed, op);
}

/* What cannot be sent, since its gatekeeper is disabled say, is left as it is rather than failed.
 */
static void check_bindings(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct deciding *op = arg;
    struct texts asked = { 0 };
    op_expect(op);
    for (size_t i = 0; ledger && i < op->decision.ids.count; i++) {
        const struct action *action = ledger_action(ledger, op->decision.ids.at[i]);
        const struct binding *binding = action ? action_binding(ledger, action) : NULL;
        if (!binding || !text_equal(binding->scope.user, op->call->who->user) ||
            texts_have(&asked, binding->id))
            continue;
        texts_add(op->pool, &asked, binding->id);
        op_expect(op);
        scope_verify(&binding->scope, checked, op);
    }
    checked(op, fault, NULL);
}

static void decide(struct call *call, decision_fn *rule, struct decision decision,
                   enum answer_kind answer)
{
    const json_t *wait = json_object_get(call->argv[1], "wait");
    wait = json_is_null(wait) ? NULL : wait;
    struct deciding *op = value_op_new(sizeof *op, call_finish, call);
    op->call = call;
    op->rule = rule;
    op->decision = decision;
    op->decision.who = call->who;
    op->decision.sees_others = api_role(call) >= ROLE_BUILD;
    op->answer = answer;
    op->wait = wait                     ? json_integer_value(wait)
               : rule == queue_set_rule ? RULE_WAIT_MS
                                        : APPLIER_FOREVER;
    if (wait && op->wait < 0)
        op_end(op, FAULT(FAULT_INVALID, "`wait` is a number of milliseconds, from 0."));
    else if (decision.ids.count > OPEN_ACTIONS_MAX)
        op_end(op,
               FAULT(FAULT_LIMIT, "At most %d actions can be decided at once.", OPEN_ACTIONS_MAX));
    else if (rule == queue_reject || rule == queue_set_rule)
        check_bindings(op, NULL, NULL);
    else
        change_run((struct change){ .gadget = call->self, .wanted.actions = decision.ids },
                   check_bindings, op);
}

void api_approve_actions(struct call *call, json_t *const argv[])
{
    decide(call, queue_approve, (struct decision){ .ids = call_ids(call, argv[0]) }, ANSWER_LIST);
}

void api_reject_actions(struct call *call, json_t *const argv[])
{
    decide(call, queue_reject, (struct decision){ .ids = call_ids(call, argv[0]) }, ANSWER_LIST);
}

static struct decision about_one(struct call *call, const json_t *id)
{
    return (struct decision){ .ids = { POOL_NEW(call->pool, int64_t, json_integer_value(id)), 1 } };
}

void api_retry_action(struct call *call, json_t *const argv[])
{
    decide(call, queue_retry, about_one(call, argv[0]), ANSWER_ONE);
}

void api_revert_action(struct call *call, json_t *const argv[])
{
    decide(call, queue_revert, about_one(call, argv[0]), ANSWER_ONE);
}

static void rule_allowed(void *arg, const struct fault *fault, struct access *access)
{
    struct call *call = arg;
    struct decision decision = { .binding = json_string_value(call->argv[0]),
                                 .kind = json_string_value(call->argv[1]),
                                 .on = json_is_true(call->argv[2]) };
    if (!call_failed(call, fault))
        decide(call, queue_set_rule, decision, ANSWER_NOTHING);
}

/* Turning one on approves actions, which takes being verified. Nothing bars turning one off. */
void api_set_rule(struct call *call, json_t *const argv[])
{
    struct fault fault;
    if (!binding_check_name(value_span(argv[0]), &fault))
        call_finish(call, &fault, NULL);
    else if (json_is_true(argv[2]))
        gadget_view(call->who, span_of(call->self), rule_allowed, call);
    else
        rule_allowed(call, NULL, NULL);
}
