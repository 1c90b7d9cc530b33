/* A gatekeeper's reads: on its binding's account, and on an observer's. */
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/engine/change.h"
#include "kernel/host/gate.h"
#include "kernel/host/host.h"
#include "kernel/host/lanes.h"
#include "kernel/manifests/message.h"
#include "kernel/manifests/registry.h"
#include "kernel/manifests/template.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/users/readers.h"

/* If addObserver() then throws, this tells the person why, without the gatekeeper's own words. */
static void note_trouble(struct call *call, const struct delivery *delivery,
                         enum check_state if_refused)
{
    const struct host *host = call->self;
    const struct fault *fault = delivery->fault;
    int status = http_reply_status(delivery->reply);
    if (host->inquiry && fault_is(fault, CAUSE_WRONG_KEY))
        host->inquiry->trouble =
            if_refused == CHECK_EXPIRED ? CHECK_UNREADABLE : CHECK_SOURCE_UNREADABLE;
    else if (host->inquiry && if_refused &&
             (status == 401 || (fault && fault->code == FAULT_DENIED)))
        host->inquiry->trouble = if_refused;
    else if (host->inquiry && (fault || status >= 500 || status == 429))
        host->inquiry->trouble = CHECK_UNREACHABLE;
}

/* A read on the binding's own account. It is sent and audited side by side. */
struct fetching {
    OP_HEADER;
    struct call *call;
    json_t *reply;
};

static bool rule_note_status(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct fetching *op = arg;
    struct source *source = ledger_source(ledger, host_binding(op->call)->source);
    if (source)
        source->unauthorized = http_reply_status(op->reply) == 401;
    ledger->aftermath.troubled = true;
    return true;
}

static void fetch_arrive(void *arg, const struct fault *fault, json_t *value)
{
    struct fetching *op = arg;
    if (op_arrive(op, fault))
        value_op_finish(op, op_note(op, NULL), op->reply);
}

static void fetch_noted(void *op, const struct fault *fault, struct ledger *ledger)
{
    fetch_arrive(op, NULL, NULL);
}

/* The gadget's pages learn that the account needs mending, or no longer does. */
static void tell_pages(struct fetching *op, const struct delivery *delivery)
{
    const struct binding *binding = host_binding(op->call);
    const struct source *source = ledger_source(op->call->ledger, binding->source);
    const struct gatekeeper *gatekeeper = gatekeeper_named(binding->scope.gatekeeper);
    int status = http_reply_status(op->reply);
    if (delivery->fault && delivery->fault->code == FAULT_DENIED) {
        changes_tell_gadget(binding->gadget, CHANGED_TROUBLES);
    } else if (source && !gatekeeper->identity &&
               (source->unauthorized ? status && status < 400 : status == 401)) {
        op_expect(op);
        change_run((struct change){ .gadget = binding->gadget,
                                    .rule = rule_note_status,
                                    .wanted.tables = WANT_SOURCES },
                   fetch_noted, op);
    }
}

static void fetch_delivered(void *arg, const struct fault *unused, struct delivery *delivery)
{
    struct fetching *op = arg;
    bool has_account = host_binding(op->call)->scope.account;
    op->reply = pool_share(op->pool, delivery->reply);
    note_trouble(op->call, delivery, has_account ? CHECK_SOURCE_EXPIRED : CHECK_OPEN);
    if (op->call->ledger && has_account)
        tell_pages(op, delivery);
    fetch_arrive(op, delivery->fault, NULL);
}

static void fetch_let_through(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    const struct host *host = call->self;
    const struct scope *scope = &host->binding->scope;
    struct fault own;
    json_t *request =
        fault ? NULL : pool_take(call->pool, scope_check(scope, ACCESS_READ, call->argv[0], &own));
    if (!request) {
        call_finish(call, fault ? fault : &own, NULL);
        return;
    }
    struct fetching *op = value_op_new(sizeof *op, call_finish, call);
    op->call = call;
    op_expect(op);
    lanes_send(host->inquiry ? host->inquiry->verifier.user : scope->user, scope, request, NULL,
               fetch_delivered, op);
    if (!call->ledger)
        return;
    struct http_request parts = message_parts(request);
    struct event event = host_event(call, AUDIT_READ);
    event.title =
        text_line(op->pool, span_of(pool_printf(op->pool, "%s %s", parts.method, parts.url)));
    op_expect(op);
    audit_append(audit_entry(op->pool, NULL, event), fetch_arrive, op);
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

/* One that holds up a gadget's read is given up on, and goes on alone. */
struct checking {
    OP_HEADER;
    struct call *call;
    bool given_up;
    struct scope scope;
    struct timer patience;
};

static void checking_gave_up(void *arg)
{
    struct checking *op = arg;
    call_finish(op->call, FAULT(FAULT_UNAVAILABLE, "The service did not answer in time."), NULL);
    op->given_up = true;
}

static void checking_delivered(void *arg, const struct fault *unused, struct delivery *delivery)
{
    struct checking *op = arg;
    timer_stop(&op->patience);
    if (!op->given_up) {
        note_trouble(op->call, delivery, op->scope.account ? CHECK_EXPIRED : CHECK_NEEDS_ACCOUNT);
        call_finish(op->call, delivery->fault, delivery->reply);
    }
    op_end(op, NULL);
}

static void checking_start(struct call *call, const struct scope *scope, json_t *request)
{
    const struct host *host = call->self;
    struct checking *op = value_op_new(sizeof *op, NULL, NULL);
    pool_hold(op->pool, call->pool);
    pool_hold(op->pool, host->pool);
    op->call = call;
    op->scope = *scope;
    if (!host->inquiry)
        timer_start(&op->patience, kernel.verify_timeout_ms / 2, checking_gave_up, op);
    lanes_send(scope->user, &op->scope, request, &op->given_up, checking_delivered, op);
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
        checking_start(call, &op->scope, request);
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
