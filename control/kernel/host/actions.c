/* A gatekeeper's actions: submitting one, looking one up, and sending for one. */
#include "kernel/actions/applier.h"
#include "kernel/actions/attempt.h"
#include "kernel/actions/journal.h"
#include "kernel/actions/shapes.h"
#include "kernel/calls/guestbook.h"
#include "kernel/core/text.h"
#include "kernel/host/gate.h"
#include "kernel/host/host.h"
#include "kernel/observers/propagate.h"
#include "rpc/json.h"
#include "store/nodes/limits.h"

enum {
    DEPENDENCIES_MAX = 64,
    BACKLOG_MAX = 16,
    ACTION_OWN_BYTES = 1024, /* what an action costs besides its parts */
};

void host_send(struct call *call, json_t *const argv[])
{
    attempt_send(host_binding(call), value_span(argv[0]), argv[1], call_finish, call);
}

struct submitting {
    struct call *call;
    struct submission submission;
    struct inflow inflow;
};

static void submit_caught_up(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    struct host *host = call->self;
    json_t *id = json_integer(host->held);
    host->held = 0;
    call_return(call, id);
}

static void submit_stored(void *arg, const struct fault *fault, json_t *value)
{
    const struct submitting *op = arg;
    const struct submission *submission = &op->submission;
    struct host *host = op->call->self;
    if (fault && fault->code == FAULT_LIMIT)
        limits_tell(host->binding->gadget, LIMIT_OPEN_ACTIONS);
    if (call_failed(op->call, fault))
        return;
    /*
     * A gadget whose rules approve faster than the service applies is slowed, not refused. Only one
     * call waits, since applying needs the others' places.
     */
    if (submission->backlog > BACKLOG_MAX && !host->held) {
        host->held = submission->id;
        applier_run(host->binding->gadget, host->binding->id, submission->id - BACKLOG_MAX,
                    submit_caught_up, op->call);
        return;
    }
    if (submission->backlog)
        applier_run(host->binding->gadget, host->binding->id, 0, NULL, NULL);
    call_return(op->call, json_integer(submission->id));
}

static bool action_read(struct call *call, const json_t *given, struct action *action,
                        struct fault *fault)
{
    const struct binding *binding = host_binding(call);
    json_t *data = json_object_get(given, "data");
    *action = (struct action){
        .title = text_line(call->pool, option_span(given, "title")),
        .kind = option_text(given, "actionKind"),
        .depends_on = call_ids(call, json_object_get(given, "dependsOn")),
        .size = ACTION_OWN_BYTES,
        .proposal = RECORD_NEW(
            call->pool, proposal,
            .description = pool_take(call->pool, value_text(option_span(given, "description")))),
        .data = RECORD_NEW(call->pool, action_data, .data = data ? data : json_null()),
    };
    action->auto_approvable =
        action->kind && json_is_true(json_object_get(given, "autoApprovable"));
    if (!binding->id)
        return REFUSE(fault, FAULT_DENIED, "Only a gadget's binding can submit an action.");
    action->caused_by = pool_take(call->pool, guestbook_read(binding->gadget, &call->callers));
    if (action->kind && !gatekeeper_action_label(gatekeeper_named(binding->scope.gatekeeper),
                                                 option_span(given, "actionKind")))
        return REFUSE(fault, FAULT_INVALID, "The manifest declares no action kind \"%.100s\".",
                      action->kind);
    if (action->depends_on.count > DEPENDENCIES_MAX)
        return REFUSE(fault, FAULT_LIMIT, "An action can build on at most %d others.",
                      DEPENDENCIES_MAX);
    if (!plan_read(call->pool, &binding->scope, json_object_get(given, "requests"),
                   &action->proposal->requests, fault))
        return false;
    if (!action->title)
        return REFUSE(fault, FAULT_INVALID, "An action needs a title.");
    return shape_measure(record_write(&action->proposal->record), "An action", &action->size,
                         fault) &&
           shape_measure(record_write(&action->data->record), "An action, with its data,",
                         &action->size, fault);
}

void host_submit_action(struct call *call, json_t *const argv[])
{
    const struct binding *binding = host_binding(call);
    struct submitting *op =
        POOL_NEW(call->pool, struct submitting, call, .submission.binding = binding);
    struct fault fault;
    if (!action_read(call, argv[0], &op->submission.action, &fault)) {
        if (fault.code == FAULT_LIMIT)
            limits_tell(binding->gadget, LIMIT_ACTION_SIZE);
        call_finish(call, &fault, NULL);
        return;
    }
    op->inflow = (struct inflow){ call->pool, binding, .submission = &op->submission,
                                  .marked = gate_is_marked(call->ledger, binding) };
    propagate_inflow(&op->inflow, submit_stored, op);
}

static void get_loaded(void *call, const struct fault *fault, struct action_list *actions)
{
    if (call_failed(call, fault))
        return;
    const struct action *action = ARRAY_FIND(actions->all, binding_id, host_binding(call)->id);
    call_return(call, action ? shape_for_gatekeeper(action) : json_null());
}

void host_get_action(struct call *call, json_t *const argv[])
{
    int64_t id = json_integer_value(argv[0]);
    ledger_load_actions(or_empty(host_binding(call)->gadget), (struct ids){ &id, 1 },
                        1U << PART_DATA | 1U << PART_OUTCOME, get_loaded, call);
}
