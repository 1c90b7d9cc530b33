#include "kernel/host/host.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/resolve.h"
#include "kernel/actions/applier.h"
#include "kernel/actions/attempt.h"
#include "kernel/actions/head.h"
#include "kernel/actions/journal.h"
#include "kernel/actions/shapes.h"
#include "kernel/engine/change.h"
#include "kernel/host/gate.h"
#include "kernel/host/reads.h"
#include "kernel/manifests/registry.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/sources.h"
#include "rpc/json.h"

enum {
    CALLS_AT_ONCE = 8,
    DEPENDENCIES_MAX = 64,
    BACKLOG_MAX = 16,
    HEAD_BYTES = 1024, /* what an action costs besides its parts */
};

json_t *host_binding(const struct call *call)
{
    const struct host *host = call->self;
    return host->binding;
}

static const char *gadget_of(const struct call *call)
{
    return record_string(host_binding(call), "gadget");
}

static const char *id_of(const struct call *call)
{
    return record_string(host_binding(call), "id");
}

static void send_granted(struct call *call, json_t *const argv[])
{
    attempt_send(host_binding(call), value_span(argv[0]), argv[1], call_finish, call);
}

/* ---- Actions ---- */

static void submit_caught_up(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    struct host *host = call->self;
    json_t *id = json_integer(host->held);
    host->held = 0;
    call_return(call, id);
}

static void submit_stored(void *arg, const struct fault *fault, json_t *result)
{
    struct call *call = arg;
    struct host *host = call->self;
    int64_t id = record_integer(result, "id"), backlog = record_integer(result, "backlog");
    /*
     * A gadget whose rules approve faster than the service applies is slowed, not refused. Only one
     * call waits, since applying needs the others' places.
     */
    if (backlog > BACKLOG_MAX && !host->held) {
        host->held = id;
        applier_run(gadget_of(call), id_of(call), id - BACKLOG_MAX, submit_caught_up, call);
        return;
    }
    if (backlog)
        applier_run(gadget_of(call), id_of(call), 0, NULL, NULL);
    call_finish(call, fault, json_object_get(result, "id"));
}

static bool may_submit(const json_t *binding, const json_t *given, struct fault *fault)
{
    const json_t *kind = json_object_get(given, "actionKind");
    const struct gatekeeper *gatekeeper =
        gatekeeper_find(span_of(record_string(binding, "gatekeeper")));
    if (!json_object_get(binding, "id"))
        fault_set(fault, FAULT_DENIED, "Only a gadget's binding can submit an action.");
    else if (kind && !gatekeeper_action_label(gatekeeper, value_span(kind)))
        fault_set(fault, FAULT_INVALID, "The manifest declares no action kind \"%.100s\".",
                  json_string_value(kind));
    else if (json_array_size(json_object_get(given, "dependsOn")) > DEPENDENCIES_MAX)
        fault_set(fault, FAULT_LIMIT, "An action can build on at most %d others.",
                  DEPENDENCIES_MAX);
    else
        return true;
    return false;
}

/* The input for queue_submit(); or NULL, with `fault`. */
static json_t *submission_new(json_t *binding, const json_t *given, struct fault *fault)
{
    json_t *requests = may_submit(binding, given, fault)
                           ? plan_new(binding, json_object_get(given, "requests"), fault)
                           : NULL;
    if (!requests)
        return NULL;
    json_t *kind = json_object_get(given, "actionKind");
    bool consents = kind && json_is_true(json_object_get(given, "autoApprovable"));
    json_t *head = json_pack("{so*sO*sO*}", "title", shape_line(json_object_get(given, "title")),
                             "actionKind", kind, "autoApprovable", consents ? json_true() : NULL);
    json_t *plan = json_pack("{soso}", "description",
                             value_text(value_span(json_object_get(given, "description"))),
                             "requests", requests);
    json_t *data = json_pack("{sO?}", "data", json_object_get(given, "data"));
    json_t *input = json_pack("{sOsosososO*}", "binding", binding, "head", head, "plan", plan,
                              "data", data, "ids", json_object_get(given, "dependsOn"));
    size_t size = HEAD_BYTES;
    if (!json_object_get(head, "title")) {
        fault_set(fault, FAULT_INVALID, "An action needs a title.");
    } else if (shape_measure(plan, "An action", &size, fault) &&
               shape_measure(data, "An action, with its data,", &size, fault)) {
        json_object_set_new(head, "size", json_integer((json_int_t)size));
        return input;
    }
    json_decref(input);
    return NULL;
}

static void submit_action(struct call *call, json_t *const argv[])
{
    struct fault fault;
    json_t *input = submission_new(host_binding(call), argv[0], &fault);
    if (input && !gate_is_marked(call->subject, host_binding(call)))
        json_object_set_new(input, "wanted", sources_wanted(NULL));
    if (input)
        spread_run(gadget_of(call), sources_submit, input, submit_stored, call);
    else
        call_finish(call, &fault, NULL);
}

static bool is_simulated(const json_t *head, const char *binding_id)
{
    return head_belongs(head, binding_id) && !head_has(head, "reverting") &&
           (head_is(head, "pending") || head_is(head, "failed") || head_is(head, "unknown"));
}

static json_t *find_open(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *ids = json_array(), *head;
    size_t i;
    json_array_foreach (ledger->open, i, head)
        if (is_simulated(head, record_string(input, "bindingId")))
            json_array_append(ids, json_object_get(head, "id"));
    return ids;
}

static void list_loaded(void *call, const struct fault *fault, json_t *actions)
{
    json_t *open = json_array(), *action;
    size_t i;
    json_array_foreach (actions, i, action)
        if (is_simulated(action, id_of(call)))
            json_array_append_new(open, shape_for_gatekeeper(action));
    call_finish(call, fault, open);
    json_decref(open);
}

static void list_found(void *call, const struct fault *fault, json_t *ids)
{
    if (json_array_size(ids))
        ledger_load(gadget_of(call), ids, 1U << PART_DATA, list_loaded, call);
    else
        call_finish(call, fault, ids);
}

static void list_open_actions(struct call *call, json_t *const argv[])
{
    if (*id_of(call))
        change_run(NULL, gadget_of(call), find_open, json_pack("{ss}", "bindingId", id_of(call)),
                   list_found, call);
    else
        call_return(call, json_array());
}

static void get_loaded(void *call, const struct fault *fault, json_t *actions)
{
    const json_t *action = json_array_get(actions, 0);
    if (fault)
        call_finish(call, fault, NULL);
    else if (action && head_belongs(action, id_of(call)))
        call_return(call, shape_for_gatekeeper(action));
    else
        call_return(call, json_null());
}

static void get_action(struct call *call, json_t *const argv[])
{
    json_t *ids = json_pack("[O]", argv[0]);
    ledger_load(gadget_of(call), ids, 1U << PART_DATA | 1U << PART_OUTCOME, get_loaded, call);
    json_decref(ids);
}

static const struct method methods[] = {
    { "fetch", host_fetch, .params = { REQUIRED("request", &type_any) } },
    { "fetchAs", host_fetch_as,
      .params = { REQUIRED("verifier", &type_text), REQUIRED("request", &type_any) } },
    { "isNamed", host_is_named, .params = { REQUIRED("verifier", &type_text) } },
    { "send", send_granted,
      .params = { REQUIRED("grant", &type_text), REQUIRED("request", &type_any) } },
    { "authorizeObservation", host_authorize_observation,
      .params = { REQUIRED(
          "observation",
          RECORD(REQUIRED("title", &type_text), OPTIONAL("description", &type_text),
                 OPTIONAL("track", &type_texts), OPTIONAL("checkedObservers", &type_texts),
                 OPTIONAL("excludeObservers", &type_texts),
                 OPTIONAL("prohibitAllSharing", &type_boolean))) } },
    { "listObservers", .run = host_list_observers },
    { "listTracked", .run = host_list_tracked },
    { "submitAction", submit_action,
      .params = { REQUIRED(
          "action",
          RECORD(REQUIRED("title", &type_text), OPTIONAL("description", &type_text),
                 OPTIONAL("data", &type_any), REQUIRED("requests", &type_any),
                 OPTIONAL("dependsOn", &type_integers), OPTIONAL("actionKind", &type_text),
                 OPTIONAL("autoApprovable", &type_boolean))) } },
    { "listOpenActions", .run = list_open_actions },
    { "getAction", get_action, .params = { REQUIRED("id", &type_integer) } },
    { 0 },
};

/* Asking each time is what ends a binding that was removed through another node. */
static void admit(struct call *call)
{
    value_cb *done = call_admitted;
    void *arg = call;
    json_t *binding = host_binding(call);
    struct fault fault;
    if (*id_of(call))
        gate_pass(binding, done, arg);
    else if (!head_has(binding, "source"))
        scope_verify(binding, done, arg);
    else /* an observer can be verified even if the source's own account has gone */
        done(arg,
             gatekeeper_offered(span_of(record_string(binding, "gatekeeper")), &fault) ? NULL
                                                                                       : &fault,
             NULL);
}

static void dispose(void *self)
{
    struct host *host = self;
    json_decref(host->binding);
    json_decref(host->verifiers);
    free(host);
}

struct cap *host_serve(json_t *binding)
{
    static const struct interface interface = { "The host", methods, admit, dispose };
    struct host *host = xmalloc(sizeof *host);
    *host = (struct host){ .binding = json_incref(binding), .verifiers = json_object() };
    json_object_update(host->verifiers, json_object_get(binding, "verifiers"));
    return interface_serve_actor(&interface, host, CALLS_AT_ONCE);
}
