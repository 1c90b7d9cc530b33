/* A gatekeeper's reads, and the lists with which it checks them for observers. */
#include "kernel/accounts/send.h"
#include "kernel/host/gate.h"
#include "kernel/host/host.h"
#include "kernel/manifests/message.h"
#include "kernel/manifests/template.h"
#include "kernel/observers/joined.h"
#include "kernel/sharing/openings.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/users/readers.h"

/* If addObserver() then throws, this tells the person why, without the gatekeeper's own words. */
static void answer(struct call *call, const struct delivery *delivery, bool with_own_account)
{
    const struct host *host = call->self;
    const struct fault *fault = delivery->fault;
    int status = http_reply_status(delivery->reply);
    if (host->inquiry && fault && fault->code == FAULT_DENIED && with_own_account)
        host->inquiry->trouble = CHECK_NEEDS_ACCOUNT;
    else if (host->inquiry && (fault || status >= 500 || status == 429))
        host->inquiry->trouble = CHECK_UNREACHABLE;
    call_finish(call, fault, delivery->reply);
}

static void fetch_delivered(void *call, const struct fault *unused, struct delivery *delivery)
{
    answer(call, delivery, false);
}

static void fetch_let_through(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    const struct scope *scope = &host_binding(call)->scope;
    struct fault own;
    json_t *request =
        fault ? NULL : pool_take(call->pool, scope_check(scope, ACCESS_READ, call->argv[0], &own));
    if (request)
        scope_send(scope, request, NULL, fetch_delivered, call);
    else
        call_finish(call, fault ? fault : &own, NULL);
}

void host_fetch(struct call *call, json_t *const argv[])
{
    gate_read(call->ledger, host_binding(call), fetch_let_through, call);
}

/* ---- With a verifier ---- */

static const struct fault no_verifier = { .code = FAULT_DENIED,
                                          .message =
                                              "That is not the verifier of a present observer." };

/* A fetchAs(), which has a request, or an isNamed(). */
struct verifying {
    struct call *call;
    struct verifier verifier;
    struct scope scope; /* the binding's resource, on the observer's account */
};

/* The request if it asks who the account is, or is one of the reads of a whole account. */
static json_t *check_account_read(struct pool *pool, struct scope scope, json_t *request)
{
    scope.resource = NULL;
    json_t *checked = scope_check(&scope, ACCESS_READ, request, &(struct fault){ 0 });
    const struct identity_form *identity = gatekeeper_named(scope.gatekeeper)->identity;
    struct http_request asked = message_parts(request);
    if (checked || !identity || !text_equal(asked.method, "GET") ||
        !text_equal(asked.url, template_text(pool, identity->url, scope.service)))
        return checked;
    return json_pack("{sssss{}}", "method", "GET", "url", asked.url, "headers");
}

static void fetch_as_delivered(void *arg, const struct fault *unused, struct delivery *delivery)
{
    const struct verifying *op = arg;
    answer(op->call, delivery, op->scope.account != NULL);
}

static void fetch_as(struct verifying *op)
{
    struct call *call = op->call;
    struct fault fault;
    json_t *request = scope_check(&op->scope, ACCESS_READ, call->argv[1], &fault);
    request = pool_take(
        call->pool, request ? request : check_account_read(call->pool, op->scope, call->argv[1]));
    if (!request)
        call_finish(call, &fault, NULL);
    else if (!url_is_web(span_of(message_parts(request).url)))
        call_finish(call, FAULT(FAULT_DENIED, "A verifier cannot read a store."), NULL);
    else
        scope_send(&op->scope, request, NULL, fetch_as_delivered, op);
}

static void named_got_readers(void *arg, const struct fault *fault, json_t *names)
{
    const struct verifying *op = arg;
    bool named = false;
    for (size_t i = 0; i < json_array_size(names); i++)
        named |= span_is(value_span(json_array_get(names, i)), op->scope.user_name);
    call_finish(op->call, fault, json_boolean(named));
}

static void verifier_use(struct verifying *op, const char *name, const char *account)
{
    op->scope = host_binding(op->call)->scope;
    op->scope.user = op->verifier.user;
    op->scope.user_name = name;
    op->scope.account = account;
    if (op->call->argv[1])
        fetch_as(op);
    else
        store_get_readers(&host_binding(op->call)->scope, named_got_readers, op);
}

static void verifier_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct verifying *op = arg;
    const struct observer *observer =
        ledger ? ledger_observer(KEEP(op->call, ledger), op->verifier.user) : NULL;
    const struct clearance *clearance =
        observer ? ARRAY_FIND(observer->clearances, source, op->verifier.source) : NULL;
    if (clearance && text_equal(clearance->ticket, op->verifier.ticket))
        verifier_use(op, observer->name, clearance->account);
    else
        call_finish(op->call, fault && !fault_is(fault, CAUSE_NO_GADGET) ? fault : &no_verifier,
                    NULL);
}

static void verifier_let_through(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    const struct host *host = call->self;
    const struct verifier *verifier =
        ARRAY_FIND(host->verifiers, ticket, json_string_value(call->argv[0]));
    if (fault || !verifier || !span_is(value_span(call->argv[0]), verifier->ticket)) {
        call_finish(call, fault ? fault : &no_verifier, NULL);
        return;
    }
    if (host->listed)
        pool_hold(call->pool, host->listed);
    struct verifying *op = POOL_NEW(call->pool, struct verifying, call, .verifier = *verifier);
    if (verifier->name)
        verifier_use(op, verifier->name, verifier->account);
    else
        ledger_glance(verifier->gadget, (struct wanted){ .observer = verifier->user },
                      verifier_got_ledger, op);
}

void host_fetch_as(struct call *call, json_t *const argv[])
{
    if (argv[1])
        gate_read(call->ledger, host_binding(call), verifier_let_through, call);
    else
        call_finish(call, FAULT(FAULT_INVALID, "fetchAs() needs a request."), NULL);
}

void host_is_named(struct call *call, json_t *const argv[])
{
    verifier_let_through(call, NULL, NULL);
}

/* ---- Lists ---- */

/* Only the verifiers of the latest list work. */
static json_t *list_begin(struct host *host)
{
    pool_unref(host->listed);
    host->listed = pool_new();
    host->verifiers = (struct verifiers){ 0 };
    return json_array();
}

static void list_add(json_t *list, struct host *host, struct ledger *ledger, const char *source)
{
    struct pool *pool = host->listed;
    FOR_EACH (observer, *ledger_observers(ledger)) {
        const struct clearance *clearance = ARRAY_FIND(observer->clearances, source, source);
        if (!clearance)
            continue;
        ARRAY_ADD(pool, host->verifiers,
                  POOL_NEW(pool, struct verifier, pool_text(pool, clearance->ticket),
                           pool_text(pool, observer->user),
                           .gadget = pool_text(pool, ledger->gadget->id),
                           .source = pool_text(pool, source)));
        json_array_append_new(
            list, json_pack("{ssss}", "id", observer->id, "verifier", clearance->ticket));
    }
}

/* What is read here reaches all that are joined, so the observers of each have their say. */
static void observers_got_joined(void *arg, const struct fault *fault, struct joined *joined)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    json_t *list = list_begin(call->self);
    FOR_EACH (ledger, joined->members) {
        const struct source *source = sources_find(ledger, &host_binding(call)->scope);
        list_add(list, call->self, ledger, source ? source->id : NULL);
    }
    call_return(call, list);
}

static void observers_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    if (call->ledger && !openings_are_known(ledger->gadget, NULL)) {
        joined_load(ledger->gadget->id, observers_got_joined, call);
        return;
    }
    json_t *list = list_begin(call->self);
    list_add(list, call->self, ledger, host_binding(call)->source);
    call_return(call, list);
}

/* An actor that is only describing a resource has no source yet. */
void host_list_observers(struct call *call, json_t *const argv[])
{
    const struct binding *binding = host_binding(call);
    if (binding->source)
        ledger_glance(binding->gadget, (struct wanted){ .tables = WANT_OBSERVERS },
                      observers_got_ledger, call);
    else
        call_return(call, json_array());
}

static void tracked_got_ledger(void *call, const struct fault *fault, struct ledger *ledger)
{
    if (call_failed(call, fault))
        return;
    const struct source *source = ledger_source(ledger, host_binding(call)->source);
    json_t *strings = sources_tracked(ledger, source);
    if (source && source->overflowed)
        call_finish(call, FAULT(FAULT_LIMIT, "More has been read than can be tracked."), NULL);
    else
        call_return(call, strings ? json_incref(strings) : json_array());
}

void host_list_tracked(struct call *call, json_t *const argv[])
{
    const struct host *host = call->self;
    const struct binding *binding = host->binding;
    if (host->inquiry && host->inquiry->tracked)
        call_finish(call, NULL, host->inquiry->tracked);
    else if (binding->source)
        ledger_glance(binding->gadget,
                      (struct wanted){ .tables = WANT_SOURCES, .tracked = binding->source },
                      tracked_got_ledger, call);
    else
        call_return(call, json_array());
}
