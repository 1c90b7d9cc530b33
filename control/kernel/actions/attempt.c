#include "kernel/actions/attempt.h"

#include <openssl/crypto.h>

#include "kernel/accounts/resolve.h"
#include "kernel/actions/journal.h"
#include "kernel/actions/queue.h"
#include "kernel/actions/shapes.h"
#include "kernel/core/kernel.h"
#include "kernel/core/logs.h"
#include "kernel/core/text.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/message.h"
#include "loop/counters.h"
#include "rpc/json.h"

enum { ATTEMPT_TIMEOUT_MS = 5 * 60 * 1000 };

struct attempt {
    OP_HEADER;
    const char *gadget;
    struct action *action;   /* as it was claimed, whoever holds it by now */
    struct binding *binding; /* NULL if it had been removed */
    struct holder holder;
    struct allowed allowed;
    struct list place; /* in `granted`, while the gatekeeper's call is out */
    char grant[SECRET_SIZE];
    unsigned sending;
    bool answered;
    struct ending ending;
};

static struct list granted = LIST_OF(granted);

static bool rule_finish(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct attempt *op = arg;
    return queue_finish(ledger, op->holder, &op->ending, fault);
}

static void attempt_recorded(void *op, const struct fault *fault, struct ledger *ledger)
{
    bool superseded = fault && fault->code == FAULT_DENIED;
    op_end(op, superseded ? NULL : fault);
}

/* A gatekeeper may return, or die, with requests still out. The outcome waits for them. */
static void attempt_end_if_quiet(struct attempt *op)
{
    struct ending *ending = &op->ending;
    if (!op->answered || op->sending)
        return;
    ending->unsure = journal_has(op->allowed.journal, SENT_UNKNOWN);
    ending->wrote = journal_has(op->allowed.journal, SENT_DONE);
    ending->status = journal_last_status(op->allowed.journal);
    const char *note = "";
    if (ending->unsure)
        note = " The service may or may not have carried it out: look there before you retry.";
    else if (ending->wrote)
        note = " Part of it has been carried out, which a retry will not repeat.";
    if (ending->error && *ending->error && *note)
        ending->error = pool_printf(op->pool, "%s%s%s", ending->error,
                                    strchr(".!?", strchr(ending->error, 0)[-1]) ? "" : ".", note);
    counters.actions[ending->error ? 1 + ending->unsure : 0]++;
    change_run((struct change){ .gadget = op->gadget, .rule = rule_finish }, attempt_recorded, op);
}

/* The write has been made, so a bad part of the answer only loses that part. */
static void take_outcome(struct attempt *op, json_t *answer)
{
    struct ending *ending = &op->ending;
    json_t *result = json_object_get(answer, "result"),
           *requests = json_object_get(answer, "revertRequests");
    struct outcome *outcome = ending->outcome = RECORD_NEW(op->pool, outcome, .result = NULL);
    struct fault fault = { 0 };
    struct plan plan;
    if (result && shape_measure(json_incref(result), "An action's result", &ending->size, &fault))
        outcome->result = pool_share(op->pool, result);
    ending->revertible =
        requests && !json_is_null(requests) &&
        plan_read(op->pool, &op->binding->scope, requests, &plan, &fault) &&
        shape_measure(plan_stored(&plan), "An action's outcome", &ending->size, &fault);
    if (ending->revertible)
        outcome->revert_requests = plan;
    if (*fault.message)
        log_append(op->gadget, LOG_SERVER, SPAN("error"), span_of(fault.message));
    ending->message = text_line(op->pool, value_span(json_object_get(answer, "message")));
}

static void attempt_answered(void *arg, const struct fault *fault, json_t *answer)
{
    struct attempt *op = arg;
    list_remove(&op->place);
    op->answered = true;
    if (fault)
        op->ending.error = pool_text(op->pool, fault->message);
    else
        take_outcome(op, answer);
    attempt_end_if_quiet(op);
}

static void attempt_verified(void *arg, const struct fault *fault, json_t *value)
{
    struct attempt *op = arg;
    if (fault) {
        attempt_answered(op, fault, NULL);
        return;
    }
    id_generate(op->grant, sizeof op->grant);
    list_append(&granted, &op->place);
    json_t *args = json_pack("[o{sssb}]", shape_for_gatekeeper(op->action), "grant", op->grant,
                             "resumed", op->action->sent);
    kernel.gatekeeper_call(op->binding, NULL,
                           op->action->reverting ? "revertAction" : "applyAction", args,
                           ATTEMPT_TIMEOUT_MS, attempt_answered, op);
}

static void attempt_loaded(void *arg, const struct fault *fault, struct action_list *loaded)
{
    struct attempt *op = arg;
    if (fault || !loaded->all.count) {
        op_end(op, fault ? fault : &fault_no_gadget);
        return;
    }
    struct action *action = op->action;
    memcpy(action->parts, KEEP(op, loaded)->all.at[0]->parts, sizeof action->parts);
    struct plan plan = { 0 };
    if (action->reverting ? action->outcome != NULL : action->proposal != NULL)
        plan = action->reverting ? action->outcome->revert_requests : action->proposal->requests;
    op->allowed = allowed_new(op->pool, plan, action->journal, action->retried);
    if (op->binding)
        scope_verify(&op->binding->scope, attempt_verified, op);
    else
        attempt_answered(op, FAULT(FAULT_NOT_FOUND, "The binding has been removed."), NULL);
}

void attempt_run(struct ledger *ledger, const struct action *claimed, value_cb *done, void *arg)
{
    struct attempt *op = value_op_new(sizeof *op, done, arg);
    const struct binding *binding = action_binding(ledger, claimed);
    op->gadget = pool_text(op->pool, ledger->gadget->id);
    op->action = record_copy(op->pool, &claimed->record);
    op->binding = binding ? record_copy(op->pool, &binding->record) : NULL;
    op->holder = (struct holder){ claimed->id, op->action->claim->token };
    list_init(&op->place);
    ledger_load_actions(op->gadget, (struct ids){ &op->holder.id, 1 }, (1U << PART_COUNT) - 1,
                        attempt_loaded, op);
}

/* ---- One request ---- */

struct send {
    OP_HEADER;
    struct attempt *attempt;
    json_t *request;
    size_t index;
    enum verdict verdict;
    struct delivery *delivery; /* once there is one */
};

static bool rule_journal(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct send *op = arg;
    struct journal *journal = op->attempt->allowed.journal;
    return queue_journal(ledger, op->attempt->holder, journal,
                         op->delivery ? NULL : journal->sent.at[op->index],
                         op->verdict == VERDICT_RESEND, fault);
}

/* If the reply could not be journalled it is still true, and the outcome may yet be recorded. */
static void send_finish(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct send *op = arg;
    struct attempt *attempt = op->attempt;
    value_op_finish(op, op->delivery->reply ? NULL : op_note(op, NULL), op->delivery->reply);
    attempt->sending--;
    attempt_end_if_quiet(attempt);
}

static void send_delivered(void *arg, const struct fault *unused, struct delivery *delivery)
{
    struct send *op = arg;
    struct attempt *attempt = op->attempt;
    op->delivery = POOL_NEW(op->pool, struct delivery, delivery->outcome,
                            op_note(op, delivery->fault), pool_share(op->pool, delivery->reply));
    enum call_kind kind = scope_call_kind(&attempt->binding->scope, op->request);
    journal_settle(&attempt->allowed, op->index, delivery,
                   answer_read(kind, op->request, delivery->reply));
    change_run((struct change){ .gadget = attempt->gadget, .rule = rule_journal }, send_finish, op);
}

static void send_journalled(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct send *op = arg;
    const struct attempt *attempt = op->attempt;
    struct write_id id = { attempt->binding->id, op->index,
                           attempt->allowed.journal->sent.at[op->index]->serial };
    if (fault)
        send_delivered(op, NULL, &(struct delivery){ HTTP_NO_EFFECT, fault, NULL });
    else
        scope_send(&attempt->binding->scope, op->request, &id, send_delivered, op);
}

static struct attempt *find_granted(const struct binding *binding, struct span grant,
                                    struct fault *fault)
{
    for (struct list *place = granted.next; place != &granted; place = place->next) {
        struct attempt *attempt = CONTAINER_OF(place, struct attempt, place);
        if (text_equal(attempt->binding->id, binding->id) && grant.len == SECRET_SIZE - 1 &&
            CRYPTO_memcmp(grant.data, attempt->grant, grant.len) == 0)
            return attempt;
    }
    fault_set(fault, FAULT_DENIED, "A write needs the grant of an action that is being applied.");
    return NULL;
}

void attempt_send(const struct binding *binding, struct span grant, json_t *request, value_cb *done,
                  void *arg)
{
    struct send *op = value_op_new(sizeof *op, done, arg);
    struct fault fault;
    struct attempt *attempt = op->attempt = find_granted(binding, grant, &fault);
    op->request =
        attempt ? pool_take(op->pool, scope_check(&binding->scope, ACCESS_WRITE, request, &fault))
                : NULL;
    struct http_request parts = message_parts(op->request);
    op->verdict = op->request ? allowed_spend(&attempt->allowed, &parts, &op->index, &fault)
                              : VERDICT_REFUSED;
    if (op->verdict == VERDICT_REFUSED) {
        op_end(op, &fault);
    } else if (op->verdict == VERDICT_REPLAY) {
        value_op_finish(op, NULL,
                        pool_take(op->pool, journal_reply(attempt->allowed.journal, op->index)));
    } else {
        attempt->sending++;
        change_run((struct change){ .gadget = attempt->gadget, .rule = rule_journal },
                   send_journalled, op);
    }
}
