#include "kernel/actions/attempt.h"

#include <openssl/crypto.h>
#include <search.h>
#include <stdlib.h>

#include "kernel/accounts/resolve.h"
#include "kernel/accounts/transport.h"
#include "kernel/actions/journal.h"
#include "kernel/actions/shapes.h"
#include "kernel/core/kernel.h"
#include "kernel/core/logs.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/scope.h"
#include "loop/counters.h"
#include "rpc/json.h"

enum { ATTEMPT_TIMEOUT_MS = 5 * 60 * 1000 };

struct attempt {
    char binding_id[ID_SIZE]; /* the key in `granted`, while the gatekeeper's call is out */
    char gadget[ID_SIZE], secret[SECRET_SIZE];
    json_t *head, *binding;
    struct grant grant;
    unsigned sending;
    json_t *ending; /* for queue_finish(), once the call has returned */
    value_cb *done;
    void *arg;
};

static void *granted;

/* What each rule needs to tell that the claim is still this attempt's. */
static json_t *claim_input(const struct attempt *attempt)
{
    return json_pack("{sOsO}", "id", json_object_get(attempt->head, "id"), "token",
                     json_object_get(json_object_get(attempt->head, "claim"), "token"));
}

static void attempt_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct attempt *attempt = arg;
    bool superseded = fault && fault->code == FAULT_DENIED;
    attempt->done(attempt->arg, superseded ? NULL : fault, NULL);
    grant_free(&attempt->grant);
    json_decref(attempt->head);
    json_decref(attempt->binding);
    free(attempt);
}

static void explain_failure(json_t *ending, const struct grant *grant)
{
    bool unsure = grant_has(grant, "unknown"), wrote = grant_has(grant, "done");
    const char *note = "";
    if (unsure)
        note = " The service may or may not have carried it out: look there before you retry.";
    else if (wrote)
        note = " Part of it has been carried out, which a retry will not repeat.";
    json_object_set_new(ending, "error",
                        json_sprintf("%s%s", record_string(ending, "error"), note));
    json_object_set_new(ending, "unsure", json_boolean(unsure));
    json_object_set_new(ending, "wrote", json_boolean(wrote));
}

/* A gatekeeper may return, or die, with requests still out. The outcome waits for them. */
static void attempt_end_if_quiet(struct attempt *attempt)
{
    if (!attempt->ending || attempt->sending)
        return;
    bool failed = json_object_get(attempt->ending, "error") != NULL;
    if (failed)
        explain_failure(attempt->ending, &attempt->grant);
    counters.actions[failed ? 1 + grant_has(&attempt->grant, "unknown") : 0]++;
    change_run(NULL, attempt->gadget, queue_finish, attempt->ending, attempt_finish, attempt);
}

/* The write has been made, so a bad part of the answer only loses that part. */
static void take_outcome(struct attempt *attempt, json_t *answer)
{
    json_t *outcome = json_object(), *result = json_object_get(answer, "result");
    json_t *requests = json_object_get(answer, "revertRequests");
    struct fault fault = { 0 };
    size_t size = 0;
    if (result && shape_measure(result, "An action's result", &size, &fault))
        json_object_set(outcome, "result", result);
    json_t *plan =
        requests && !json_is_null(requests) ? plan_new(attempt->binding, requests, &fault) : NULL;
    if (plan && shape_measure(plan, "An action's outcome", &size, &fault))
        json_object_set(outcome, "revertRequests", plan);
    if (*fault.message)
        log_append(attempt->gadget, LOG_SERVER, SPAN("error"), span_of(fault.message));
    json_decref(plan);
    json_object_set_new(attempt->ending, "outcome", outcome);
    json_object_set_new(attempt->ending, "size", json_integer((json_int_t)size));
    json_object_set_new(attempt->ending, "message", shape_line(json_object_get(answer, "message")));
}

static void attempt_answered(void *arg, const struct fault *fault, json_t *answer)
{
    struct attempt *attempt = arg;
    tdelete(attempt, &granted, id_compare);
    attempt->ending = claim_input(attempt);
    if (fault)
        json_object_set_new(attempt->ending, "error", value_text(span_of(fault->message)));
    else
        take_outcome(attempt, answer);
    attempt_end_if_quiet(attempt);
}

static void attempt_verified(void *arg, const struct fault *fault, json_t *value)
{
    struct attempt *attempt = arg;
    if (fault) {
        attempt_answered(attempt, fault, NULL);
        return;
    }
    const json_t *head = attempt->head;
    id_generate(attempt->secret, sizeof attempt->secret);
    tsearch(attempt, &granted, id_compare);
    kernel.gatekeeper_call(
        attempt->binding, json_object_get(head, "reverting") ? "revertAction" : "applyAction",
        json_pack("[o{sssb}]", shape_for_gatekeeper(head), "grant", attempt->secret, "resumed",
                  json_object_get(head, "sent") != NULL),
        ATTEMPT_TIMEOUT_MS, attempt_answered, attempt);
}

static void attempt_loaded(void *arg, const struct fault *fault, json_t *actions)
{
    struct attempt *attempt = arg;
    json_t *action = json_array_get(actions, 0), *head = attempt->head;
    if (!action) {
        attempt_finish(attempt, fault ? fault : &fault_no_gadget, NULL);
        return;
    }
    /* The claim stays this attempt's own, whoever holds the action by now. */
    json_object_update_missing(head, action);
    const char *plan = json_object_get(head, "reverting") ? "revertRequests" : "requests";
    grant_init(&attempt->grant, json_object_get(head, plan), json_object_get(head, "journal"),
               json_object_get(head, "retried"));
    if (json_is_null(attempt->binding))
        attempt_answered(attempt, FAULT(FAULT_NOT_FOUND, "The binding has been removed."), NULL);
    else
        scope_verify(attempt->binding, attempt_verified, attempt);
}

void attempt_run(const char *gadget, json_t *claimed, value_cb *done, void *arg)
{
    struct attempt *attempt = xmalloc(sizeof *attempt);
    *attempt = (struct attempt){ .head = json_incref(json_object_get(claimed, "action")),
                                 .binding = json_incref(json_object_get(claimed, "binding")),
                                 .done = done,
                                 .arg = arg };
    id_copy(attempt->gadget, gadget);
    id_copy(attempt->binding_id, record_string(attempt->head, "bindingId"));
    json_t *ids = json_pack("[O]", json_object_get(attempt->head, "id"));
    ledger_load(gadget, ids, (1U << PART_COUNT) - 1, attempt_loaded, attempt);
    json_decref(ids);
}

/* ---- One request ---- */

struct send {
    struct attempt *attempt;
    size_t index;
    json_t *request, *reply;
    struct fault fault; /* if there is no reply */
    value_cb *done;
    void *arg;
};

static json_t *journal_input(const struct attempt *attempt)
{
    json_t *input = claim_input(attempt);
    json_object_set(input, "journal", attempt->grant.journal);
    return input;
}

/* If the reply could not be journalled it is still true, and the outcome may yet be recorded. */
static void send_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct send *send = arg;
    send->done(send->arg, send->reply ? NULL : &send->fault, send->reply);
    send->attempt->sending--;
    attempt_end_if_quiet(send->attempt);
    json_decref(send->request);
    json_decref(send->reply);
    free(send);
}

static void send_answered(void *arg, enum http_outcome outcome, const struct fault *fault,
                          json_t *reply)
{
    struct send *send = arg;
    struct attempt *attempt = send->attempt;
    send->reply = json_incref(reply);
    if (!reply)
        send->fault = *fault;
    enum call_kind kind = scope_call_kind(attempt->binding, send->request);
    grant_settle(&attempt->grant, send->index, outcome, fault, reply,
                 answer_read(kind, send->request, reply));
    change_run(NULL, attempt->gadget, queue_journal, journal_input(attempt), send_finish, send);
}

static void send_journalled(void *arg, const struct fault *fault, json_t *serial)
{
    struct send *send = arg;
    const struct attempt *attempt = send->attempt;
    struct write_id id = { attempt->binding_id, send->index, json_integer_value(serial) };
    if (fault)
        send_answered(send, HTTP_NO_EFFECT, fault, NULL);
    else
        transport_send(attempt->binding, send->request, &id, send_answered, send);
}

static struct attempt *find_grant(const json_t *binding, struct span grant, struct fault *fault)
{
    struct attempt **found = tfind(record_string(binding, "id"), &granted, id_compare);
    if (found && grant.len == SECRET_SIZE - 1 &&
        CRYPTO_memcmp(grant.data, (*found)->secret, grant.len) == 0)
        return *found;
    fault_set(fault, FAULT_DENIED, "A write needs the grant of an action that is being applied.");
    return NULL;
}

void attempt_send(json_t *binding, struct span grant, json_t *request, value_cb *done, void *arg)
{
    struct fault fault;
    struct attempt *attempt = find_grant(binding, grant, &fault);
    json_t *checked = attempt ? scope_check(binding, ACCESS_WRITE, request, &fault) : NULL;
    size_t index = 0;
    enum grant_verdict verdict =
        checked ? grant_spend(&attempt->grant, checked, &index, &fault) : GRANT_REFUSED;
    if (verdict == GRANT_REFUSED || verdict == GRANT_REPLAY) {
        json_t *reply = verdict == GRANT_REPLAY ? grant_reply(&attempt->grant, index) : NULL;
        done(arg, reply ? NULL : &fault, reply);
        json_decref(reply);
        json_decref(checked);
        return;
    }
    struct send *send = xmalloc(sizeof *send);
    *send = (struct send){
        .attempt = attempt, .index = index, .request = checked, .done = done, .arg = arg
    };
    attempt->sending++;
    json_t *input = journal_input(attempt);
    json_object_set_new(input, "entry", json_integer((json_int_t)index));
    if (verdict == GRANT_RESEND)
        json_object_set_new(input, "resend", json_true());
    change_run(NULL, attempt->gadget, queue_journal, input, send_journalled, send);
}
