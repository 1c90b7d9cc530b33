#include "kernel/host/reads.h"

#include <stdlib.h>

#include "kernel/accounts/send.h"
#include "kernel/accounts/transport.h"
#include "kernel/api/readers.h"
#include "kernel/host/gate.h"
#include "kernel/host/host.h"
#include "kernel/manifests/template.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/joined.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/sharing/openings.h"
#include "outbound/url.h"
#include "rpc/json.h"

/* A fetch(), a fetchAs() or an isNamed(). */
struct reading {
    struct call *call;
    json_t *request, *ticket; /* borrowed from the call; each may be NULL */
    json_t *scope;            /* whose account it uses */
    json_t *holder;           /* of the ticket */
};

static struct reading *reading_new(struct call *call, json_t *ticket, json_t *request)
{
    struct reading *reading = xmalloc(sizeof *reading);
    *reading = (struct reading){ .call = call, .request = request, .ticket = ticket };
    return reading;
}

static void reading_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct reading *reading = arg;
    call_finish(reading->call, fault, value);
    json_decref(reading->scope);
    json_decref(reading->holder);
    free(reading);
}

/* If addObserver() then throws, this tells the person why, without the gatekeeper's own words. */
static void note_trouble(const struct reading *reading, const struct fault *fault, json_t *reply)
{
    json_t *binding = host_binding(reading->call);
    int64_t status = http_reply_status(reply);
    bool own_account = reading->ticket && *record_string(reading->scope, "account");
    if (head_has(binding, "id") || !head_has(binding, "source"))
        return;
    if (fault && fault->code == FAULT_DENIED && own_account)
        check_set_state(binding, CHECK_NEEDS_ACCOUNT);
    else if (fault || status >= 500 || status == 429)
        check_set_state(binding, CHECK_UNREACHABLE);
}

static void reading_answered(void *reading, enum http_outcome outcome, const struct fault *fault,
                             json_t *reply)
{
    note_trouble(reading, fault, reply);
    reading_finish(reading, fault, reply);
}

static void fetch_let_through(void *arg, const struct fault *fault, json_t *value)
{
    struct reading *reading = arg;
    json_t *binding = host_binding(reading->call);
    struct fault own;
    json_t *request = fault ? NULL : scope_check(binding, ACCESS_READ, reading->request, &own);
    if (request)
        transport_send(binding, request, NULL, reading_answered, reading);
    else
        reading_finish(reading, fault ? fault : &own, NULL);
    json_decref(request);
}

void host_fetch(struct call *call, json_t *const argv[])
{
    gate_read(call->subject, host_binding(call), fetch_let_through,
              reading_new(call, NULL, argv[0]));
}

/* ---- With a verifier ---- */

static const struct fault no_verifier = { .code = FAULT_DENIED,
                                          .message =
                                              "That is not the verifier of a present observer." };

/* The request if it asks who the account is, or is one of the reads of a whole account. */
static json_t *check_account_read(const json_t *scope, json_t *request)
{
    json_t *wider = json_deep_copy(scope), *service = json_object_get(scope, "service");
    json_object_set(wider, "resource", json_null());
    json_t *checked = scope_check(wider, ACCESS_READ, request, &(struct fault){ 0 });
    json_decref(wider);
    const json_t *identity = json_object_get(gatekeeper_of(scope)->manifest, "identity");
    if (checked || !identity || strcmp(record_string(request, "method"), "GET") != 0)
        return checked;
    struct buf url = { 0 };
    template_expand(&url, span_of(record_string(identity, "url")), service);
    if (strcmp(buf_cstring(&url), record_string(request, "url")) == 0)
        checked = json_pack("{sssss{}}", "method", "GET", "url", buf_cstring(&url), "headers");
    buf_free(&url);
    return checked;
}

static void fetch_as(struct reading *reading)
{
    struct fault fault;
    json_t *request = scope_check(reading->scope, ACCESS_READ, reading->request, &fault);
    if (!request)
        request = check_account_read(reading->scope, reading->request);
    if (!request)
        reading_finish(reading, &fault, NULL);
    else if (!url_is_web(span_of(record_string(request, "url"))))
        reading_finish(reading, FAULT(FAULT_DENIED, "A verifier cannot read a store."), NULL);
    else
        account_send(reading->scope, ACCESS_READ, request, reading_answered, reading);
    json_decref(request);
}

static void verifier_use(struct reading *reading, json_t *account, const char *name)
{
    json_object_set(reading->scope, "account", account);
    if (reading->request)
        fetch_as(reading);
    else
        readers_include(host_binding(reading->call), name, reading_finish, reading);
}

/* The `gadget` or the `source` of the ticket's entry. */
static const char *entry_place(const struct reading *reading, const char *member)
{
    return record_string(
        head_has(reading->holder, member) ? reading->holder : host_binding(reading->call), member);
}

static void verifier_got_book(void *arg, const struct fault *fault, json_t *book)
{
    struct reading *reading = arg;
    const json_t *observer = book_row(book, "observers", record_string(reading->scope, "user"));
    const json_t *entry = observer_entry(observer, entry_place(reading, "source"));
    if (json_equal(json_object_get(entry, "ticket"), reading->ticket))
        verifier_use(reading, json_object_get(entry, "account"), record_string(observer, "name"));
    else
        reading_finish(reading, fault ? fault : &no_verifier, NULL);
}

static void verifier_let_through(void *arg, const struct fault *fault, json_t *value)
{
    struct reading *reading = arg;
    const struct host *host = reading->call->self;
    const json_t *binding = host->binding;
    struct span ticket = value_span(reading->ticket);
    reading->holder = json_incref(json_object_getn(host->verifiers, ticket.data, ticket.len));
    if (fault || !reading->holder) {
        reading_finish(reading, fault ? fault : &no_verifier, NULL);
        return;
    }
    const char *user = record_string(reading->holder, "user");
    reading->scope = json_pack("{sOsssO?sO?}", "gatekeeper", json_object_get(binding, "gatekeeper"),
                               "user", user, "resource", json_object_get(binding, "resource"),
                               "service", json_object_get(binding, "service"));
    if (head_has(reading->holder, "name")) {
        verifier_use(reading, json_object_get(reading->holder, "account"),
                     record_string(reading->holder, "name"));
        return;
    }
    json_t *wanted = json_pack("{ss}", "observers", user);
    book_load(entry_place(reading, "gadget"), wanted, verifier_got_book, reading);
    json_decref(wanted);
}

void host_fetch_as(struct call *call, json_t *const argv[])
{
    if (argv[1])
        gate_read(call->subject, host_binding(call), verifier_let_through,
                  reading_new(call, argv[0], argv[1]));
    else
        call_finish(call, FAULT(FAULT_INVALID, "fetchAs() needs a request."), NULL);
}

void host_is_named(struct call *call, json_t *const argv[])
{
    verifier_let_through(reading_new(call, argv[0], NULL), NULL, NULL);
}

/* ---- Lists ---- */

static const char *source_id(const struct call *call)
{
    return record_string(host_binding(call), "source");
}

static void add_observers(json_t *list, struct host *host, const json_t *book, const char *source)
{
    const char *gadget = record_string(json_object_get(book, "record"), "id"), *user;
    const json_t *observer;
    json_object_foreach (book_table(book, "observers"), user, observer) {
        const char *ticket = record_string(observer_entry(observer, source), "ticket");
        if (!*ticket)
            continue;
        json_object_set_new(
            host->verifiers, ticket,
            json_pack("{ssssss}", "user", user, "gadget", gadget, "source", source));
        json_array_append_new(
            list, json_pack("{ssss}", "id", record_string(observer, "id"), "verifier", ticket));
    }
}

/* What is read here reaches every member, so the observers of each have their say. */
static void observers_got_circle(void *arg, const struct fault *fault, json_t *circle)
{
    struct call *call = arg;
    struct host *host = call->self;
    json_t *list = json_array(), *book;
    const char *member;
    json_object_clear(host->verifiers);
    json_object_foreach (json_object_get(circle, "books"), member, book)
        add_observers(list, host, book, record_string(sources_find(book, host->binding), "id"));
    call_finish(call, fault, list);
    json_decref(list);
}

static void observers_loaded(void *arg, const struct fault *fault, json_t *book)
{
    struct call *call = arg;
    struct host *host = call->self;
    if (!book) {
        call_finish(call, fault ? fault : &fault_no_gadget, NULL);
    } else if (call->subject && !links_are_known(json_object_get(book, "record"), NULL)) {
        circle_load(record_string(host->binding, "gadget"), observers_got_circle, call);
    } else {
        json_t *list = json_array();
        json_object_clear(host->verifiers);
        add_observers(list, host, book, source_id(call));
        call_return(call, list);
    }
}

/* Takes `wanted`. An actor that is only describing a resource has no source yet. */
static void list_from_book(struct call *call, json_t *wanted, value_cb *loaded)
{
    if (*source_id(call))
        book_load(record_string(host_binding(call), "gadget"), wanted, loaded, call);
    else
        call_return(call, json_array());
    json_decref(wanted);
}

void host_list_observers(struct call *call, json_t *const argv[])
{
    list_from_book(call, json_pack("{sb}", "observers", true), observers_loaded);
}

static void tracked_loaded(void *call, const struct fault *fault, json_t *book)
{
    json_t *strings = json_object_get(book_row(book, "tracked", source_id(call)), "strings");
    if (!book)
        call_finish(call, fault ? fault : &fault_no_gadget, NULL);
    else if (head_has(book_row(book, "sources", source_id(call)), "overflowed"))
        call_finish(call, FAULT(FAULT_LIMIT, "More has been read than can be tracked."), NULL);
    else
        call_return(call, strings ? json_incref(strings) : json_array());
}

void host_list_tracked(struct call *call, json_t *const argv[])
{
    json_t *given = json_object_get(host_binding(call), "tracked");
    if (given)
        call_finish(call, NULL, given);
    else
        list_from_book(call,
                       json_pack("{ssss}", "sources", source_id(call), "tracked", source_id(call)),
                       tracked_loaded);
}
