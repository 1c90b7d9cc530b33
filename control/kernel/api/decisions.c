/* A person's decision: it is checked, committed, carried out, and then reported. */
#include <stdlib.h>

#include "kernel/accounts/resolve.h"
#include "kernel/actions/applier.h"
#include "kernel/actions/head.h"
#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/bindings/bindings.h"
#include "kernel/engine/change.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"

enum answer { ANSWER_LIST, ANSWER_ONE, ANSWER_NOTHING };

struct decision {
    struct call *call;
    rule_fn *rule;
    enum answer answer;
    json_t *input, *ids;
    size_t awaited; /* checks, and later appliers */
    struct fault fault;
    bool failed;
};

static void decision_finish(void *arg, const struct fault *fault, json_t *actions)
{
    struct decision *decision = arg;
    json_t *answers[] = {
        [ANSWER_LIST] = actions, [ANSWER_ONE] = json_array_get(actions, 0), [ANSWER_NOTHING] = NULL
    };
    call_finish(decision->call, fault, answers[decision->answer]);
    json_decref(decision->input);
    json_decref(decision->ids);
    free(decision);
}

/* Counts one answer in. True if it was the last, and none was a fault. */
static bool decision_may_go_on(struct decision *decision, const struct fault *fault)
{
    if (fault && !decision->failed) {
        decision->fault = *fault;
        decision->failed = true;
    }
    if (--decision->awaited)
        return false;
    if (!decision->failed)
        return true;
    decision_finish(decision, &decision->fault, NULL);
    return false;
}

static json_t *read_states(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *states = json_array(), *id;
    size_t i;
    json_array_foreach (json_object_get(input, "ids"), i, id) {
        const json_t *head = queue_find(ledger, json_integer_value(id));
        if (head && json_is_true(json_object_get(input, "hidden")))
            json_array_append_new(states, shape_hidden(head));
        else if (head)
            json_array_append_new(states, shape_for_person(head, !head_has(head, "approved")));
    }
    return states;
}

/* With a fault, they could not be verified. The decision stands all the same. */
static void decision_viewed(void *arg, const struct fault *fault, json_t *record)
{
    struct decision *decision = arg;
    change_run(NULL, decision->call->self, read_states,
               json_pack("{sOsb}", "ids", decision->ids, "hidden", fault != NULL), decision_finish,
               decision);
}

static void decision_carried_out(void *arg, const struct fault *fault, json_t *value)
{
    struct decision *decision = arg;
    const struct call *call = decision->call;
    if (!decision_may_go_on(decision, fault))
        return;
    if (!call->method->unverified)
        decision_viewed(decision, NULL, NULL);
    else
        gadget_view(call->who, span_of(call->self), decision_viewed, decision);
}

static void decision_committed(void *arg, const struct fault *fault, json_t *result)
{
    struct decision *decision = arg;
    decision->ids = json_incref(json_object_get(result, "ids"));
    decision->awaited = 1;
    const char *binding_id;
    json_t *name;
    json_object_foreach (json_object_get(result, "bindings"), binding_id, name) {
        decision->awaited++;
        applier_run(decision->call->self, binding_id, record_integer(result, "upto"),
                    decision_carried_out, decision);
    }
    decision_carried_out(decision, fault, NULL);
}

static void decision_checked(void *arg, const struct fault *fault, json_t *value)
{
    struct decision *decision = arg;
    if (decision_may_go_on(decision, fault))
        change_run(decision->call->who, decision->call->self, decision->rule,
                   json_incref(decision->input), decision_committed, decision);
}

/* By id: the bindings through which this person's actions would be sent. */
static json_t *read_bindings(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *bindings = json_object(), *id;
    size_t i;
    json_array_foreach (json_object_get(input, "ids"), i, id) {
        json_t *binding = head_binding(ledger, queue_find(ledger, json_integer_value(id)));
        if (json_equal(json_object_get(binding, "user"), json_object_get(input, "user")))
            json_object_set(bindings, record_string(binding, "id"), binding);
    }
    return bindings;
}

/* What cannot be sent, since its gatekeeper is disabled say, is left as it is rather than failed.
 */
static void decision_got_bindings(void *arg, const struct fault *fault, json_t *bindings)
{
    struct decision *decision = arg;
    decision->awaited = 1 + json_object_size(bindings);
    const char *id;
    json_t *binding;
    json_object_foreach (bindings, id, binding)
        scope_verify(binding, decision_checked, decision);
    decision_checked(decision, fault, NULL);
}

/* Takes `input`. */
static void decide(struct call *call, rule_fn *rule, json_t *input, enum answer answer)
{
    struct decision *decision = xmalloc(sizeof *decision);
    *decision = (struct decision){ .call = call, .rule = rule, .answer = answer, .input = input };
    if (json_array_size(json_object_get(input, "ids")) > OPEN_ACTIONS_MAX)
        decision_finish(
            decision,
            FAULT(FAULT_LIMIT, "At most %d actions can be decided at once.", OPEN_ACTIONS_MAX),
            NULL);
    else if (rule == queue_reject || rule == queue_set_rule)
        decision_got_bindings(decision, NULL, NULL);
    else
        change_run(call->who, call->self, read_bindings, json_incref(input), decision_got_bindings,
                   decision);
}

void api_approve_actions(struct call *call, json_t *const argv[])
{
    decide(call, queue_approve, json_pack("{sO}", "ids", argv[0]), ANSWER_LIST);
}

void api_reject_actions(struct call *call, json_t *const argv[])
{
    decide(call, queue_reject, json_pack("{sO}", "ids", argv[0]), ANSWER_LIST);
}

void api_retry_action(struct call *call, json_t *const argv[])
{
    decide(call, queue_retry, json_pack("{s[O]}", "ids", argv[0]), ANSWER_ONE);
}

void api_revert_action(struct call *call, json_t *const argv[])
{
    decide(call, queue_revert, json_pack("{s[O]}", "ids", argv[0]), ANSWER_ONE);
}

void api_set_rule(struct call *call, json_t *const argv[])
{
    struct fault fault;
    if (binding_check_name(value_span(argv[0]), &fault))
        decide(call, queue_set_rule,
               json_pack("{sOsOsO}", "name", argv[0], "tag", argv[1], "on", argv[2]),
               ANSWER_NOTHING);
    else
        call_finish(call, &fault, NULL);
}
