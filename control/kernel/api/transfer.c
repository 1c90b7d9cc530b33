/* Moving all of one user's gadgets to another, with the stores that they use. */
#include "kernel/api/handlers.h"
#include "kernel/core/audit.h"
#include "kernel/core/users.h"
#include "kernel/gadgets/survey.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/observer.h"
#include "kernel/sharing/sharing.h"
#include "rpc/json.h"
#include "store/storage/alarms.h"
#include "store/users/readers.h"
#include "store/users/resources.h"

/* Each step is a transaction of its own, so after a fault the call can be made again. */
struct transfer {
    struct call *call;
    bool preview;
    const struct user *to;
    struct edit_input input;
    struct survey *survey;
    enum { STAGE_FREEZE, STAGE_COPY, STAGE_MOVE } stage;
    size_t at;            /* the gadget or the store in hand */
    json_t *moved, *kept; /* ids */
};

static void transfer_answer(const struct transfer *op)
{
    json_t *namespaces = json_array(), *locked = json_array();
    FOR_EACH (move, op->survey->moves)
        json_array_append_new(namespaces, json_pack("{ssss}", "from", move->from->resource->url,
                                                    "to", move->to->resource->url));
    FOR_EACH (trial, op->survey->tried) {
        const struct scope *scope = &trial->check.source->scope;
        if (trial->check.state != CHECK_VERIFIED)
            json_array_append_new(locked, json_pack("{ssssssssss}", "id", trial->gadget->id,
                                                    "title", trial->gadget->title, "service",
                                                    scope_vendor(scope), "user", scope->user_name,
                                                    "cause", check_cause(trial->check.state)));
    }
    if (!op->preview) /* they were held if the former owner is suspended */
        alarms_release(op->input.from);
    call_return(op->call, json_pack("{sOsOsoso}", "transferred", op->moved, "kept", op->kept,
                                    "namespaces", namespaces, "willNotOpen", locked));
}

static void transfer_step(struct transfer *op);

static void step_done(void *arg, const struct fault *fault, json_t *value)
{
    struct transfer *op = arg;
    op->at++;
    if (!call_failed(op->call, fault_is(fault, CAUSE_NO_GADGET) ? NULL : fault))
        transfer_step(op);
}

static void gadget_moved(void *arg, const struct fault *fault, json_t *result)
{
    struct transfer *op = arg;
    bool prohibited = fault && fault->code == FAULT_DENIED;
    if (prohibited || json_is_true(json_object_get(result, "changed")))
        json_array_append_new(prohibited ? op->kept : op->moved,
                              json_string(op->survey->moving.at[op->at]->id));
    step_done(op, prohibited ? NULL : fault, NULL);
}

static bool rule_hand_over(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct transfer *op = arg;
    (op->stage == STAGE_FREEZE ? handover_begin : handover_finish)(ledger, &op->survey->moves);
    return true;
}

static void handed_over(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct transfer *op = arg;
    fault = fault_is(fault, CAUSE_DAMAGED) ? NULL : fault;
    if (fault || op->stage == STAGE_FREEZE)
        step_done(op, fault, NULL);
    else
        sharing_edit(op->call->who, op->survey->moving.at[op->at]->id, edit_transfer, &op->input,
                     EDIT_COMMIT, gadget_moved, op);
}

static void copy_got_readers(void *arg, const struct fault *fault, json_t *names)
{
    struct transfer *op = arg;
    const struct scope *to = op->survey->moves.at[op->at]->to;
    struct event event = { .name = "readers.set",
                           .gatekeeper = to->gatekeeper,
                           .url = to->resource->url,
                           .account_of = to->user_name,
                           .readers = names };
    if (json_array_size(names))
        store_set_readers(to, names, audit_entry(op->call->pool, op->call->who, event), step_done,
                          op);
    else
        step_done(op, fault, NULL);
}

static void store_copied(void *arg, const struct fault *fault, json_t *value)
{
    struct transfer *op = arg;
    if (!call_failed(op->call, fault))
        store_get_readers(op->survey->moves.at[op->at]->from, copy_got_readers, op);
}

static size_t stage_length(const struct transfer *op)
{
    const struct survey *survey = op->survey;
    return op->stage == STAGE_MOVE || (op->stage == STAGE_FREEZE && survey->moves.count)
               ? survey->moving.count
               : survey->moves.count;
}

static void transfer_step(struct transfer *op)
{
    for (; op->at == stage_length(op); op->stage++, op->at = 0) {
        if (op->stage == STAGE_MOVE) {
            transfer_answer(op);
            return;
        }
    }
    if (op->stage == STAGE_COPY) {
        const struct move *move = op->survey->moves.at[op->at];
        struct resource_store from = resource_of(move->from), to = resource_of(move->to);
        resource_copy(&from, &to, store_copied, op);
    } else {
        aftermath_run((struct change){ op->call->who, op->survey->moving.at[op->at]->id,
                                       rule_hand_over, .wanted.tables = WANT_SOURCES },
                      handed_over, op);
    }
}

static void transfer_surveyed(void *arg, const struct fault *fault, struct survey *survey)
{
    struct transfer *op = arg;
    if (call_failed(op->call, fault))
        return;
    op->survey = KEEP(op->call, survey);
    FOR_EACH (gadget, survey->kept)
        json_array_append_new(op->kept, json_string(gadget->id));
    for (size_t i = 0; op->preview && i < survey->moving.count; i++)
        json_array_append_new(op->moved, json_string(survey->moving.at[i]->id));
    if (op->preview)
        transfer_answer(op);
    else
        transfer_step(op);
}

static void transfer_got_giver(void *arg, const struct fault *fault, struct user *user)
{
    struct transfer *op = arg;
    if (fault || text_equal(user->id, op->to->id)) {
        call_finish(op->call, fault ? fault : FAULT(FAULT_INVALID, "The two users are the same."),
                    NULL);
        return;
    }
    op->input = (struct edit_input){ op->to->id, op->to->name, .from = KEEP(op->call, user)->id };
    survey_run(user, op->to, transfer_surveyed, op);
}

static void transfer_got_taker(void *arg, const struct fault *fault, struct user *user)
{
    struct transfer *op = arg;
    op->to = KEEP(op->call, user);
    if (!call_failed(op->call, fault))
        user_find(value_span(op->call->argv[0]), transfer_got_giver, op);
}

static void transfer_start(struct call *call, bool preview)
{
    struct pool *pool = call->pool;
    user_find(value_span(call->argv[1]), transfer_got_taker,
              POOL_NEW(pool, struct transfer, call, preview, .moved = pool_take(pool, json_array()),
                       .kept = pool_take(pool, json_array())));
}

void api_transfer_gadgets(struct call *call, json_t *const argv[])
{
    transfer_start(call, false);
}

void api_preview_transfer(struct call *call, json_t *const argv[])
{
    transfer_start(call, true);
}
