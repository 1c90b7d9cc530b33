#include "kernel/host/host.h"

#include <stdlib.h>

#include "kernel/accounts/resolve.h"
#include "kernel/host/gate.h"
#include "kernel/manifests/modes.h"

enum { CALLS_AT_ONCE = 32 };

static const struct method methods[] = {
    { "fetch", host_fetch, .params = { REQUIRED("request", &type_any) } },
    { "fetchAs", host_fetch_as,
      .params = { REQUIRED("verifier", &type_text), REQUIRED("request", &type_any) } },
    { "isNamed", host_is_named, .params = { REQUIRED("verifier", &type_text) } },
    { "send", host_send,
      .params = { REQUIRED("grant", &type_text), REQUIRED("request", &type_any) } },
    { "authorizeObservation", host_authorize_observation,
      .params = { REQUIRED(
          "observation",
          RECORD(REQUIRED("title", &type_text), OPTIONAL("description", &type_text),
                 OPTIONAL("track", &type_texts), OPTIONAL("checkedObservers", &type_texts),
                 OPTIONAL("excludeObservers", &type_texts),
                 OPTIONAL("unsureObservers", &type_texts),
                 OPTIONAL("prohibitAllSharing", &type_boolean))) } },
    { "listObservers", host_list_observers, .params = { OPTIONAL("track", &type_texts) } },
    { "listTracked", .run = host_list_tracked },
    { "submitAction", host_submit_action, .grows = true,
      .params = { REQUIRED(
          "action",
          RECORD(REQUIRED("title", &type_text), OPTIONAL("description", &type_text),
                 OPTIONAL("data", &type_any), REQUIRED("requests", &type_any),
                 OPTIONAL("dependsOn", &type_integers), OPTIONAL("actionKind", &type_text),
                 OPTIONAL("autoApprovable", &type_boolean))) } },
    { "syncOpenActions", host_sync_open_actions, .params = { REQUIRED("afresh", &type_boolean) } },
    { "getAction", host_get_action, .params = { REQUIRED("id", &type_integer) } },
    { 0 },
};

const struct binding *host_binding(const struct call *call)
{
    const struct host *host = call->self;
    return host->binding;
}

struct event host_event(const struct call *call, const char *name)
{
    const struct binding *binding = host_binding(call);
    const struct scope *scope = &binding->scope;
    const struct gadget *gadget = call->ledger ? call->ledger->gadget : NULL;
    return (struct event){ .name = name,
                           .gadget = binding->gadget,
                           .binding = binding->name,
                           .gatekeeper = scope->gatekeeper,
                           .url = scope->resource ? scope->resource->url : NULL,
                           .account_of = scope->user_name,
                           .agent = gadget && gadget->is_agent ? gadget->title : NULL };
}

static void admit_passed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct call *call = arg;
    call->ledger = KEEP(call, ledger);
    call->payer = ledger ? ledger->gadget->owner : NULL;
    call->told = ledger ? ledger->gadget->id : NULL;
    call_admitted(call, fault, NULL);
}

/* Asking each time is what ends a binding that was removed through another node. */
static void admit(struct call *call)
{
    const struct binding *binding = host_binding(call);
    struct fault fault;
    if (binding->id)
        gate_pass(binding, admit_passed, call);
    else if (!binding->source)
        scope_verify(&binding->scope, call_admitted, call);
    else /* an observer can be verified even if the source's own account has gone */
        call_admitted(
            call, gatekeeper_offered(span_of(binding->scope.gatekeeper), &fault) ? NULL : &fault,
            NULL);
}

static void dispose(void *self)
{
    struct host *host = self;
    free(host->told);
    pool_unref(host->listed);
    pool_unref(host->pool);
}

struct cap *host_serve(const struct binding *binding, struct inquiry *inquiry)
{
    static const struct interface interface = { "The host", methods, admit, dispose };
    struct pool *pool = pool_new();
    struct host *host = POOL_NEW(pool, struct host, .pool = pool);
    host->binding = KEEP(host, binding);
    host->inquiry = KEEP(host, inquiry);
    if (inquiry)
        ARRAY_ADD(pool, host->verifiers, &inquiry->verifier);
    return interface_serve_actor(&interface, host, CALLS_AT_ONCE);
}
