/* Where no service can say who may see a resource, the person whose account it is does. */
#include <stdlib.h>

#include "kernel/accounts/resolve.h"
#include "kernel/api/handlers.h"
#include "kernel/core/audit.h"
#include "kernel/core/users.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/leaving.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/walk.h"
#include "rpc/json.h"
#include "store/users/readers.h"

enum { READERS_MAX = 1000 };

/* A listing or, with `given`, a change. */
struct naming {
    struct call *call;
    struct texts names;
    struct renaming change;
    json_t *given;  /* the same names, as they are stored and shown */
    value_cb *next; /* of the walk, while a gadget is in hand */
    void *walk;
};

static void naming_finish(void *arg, const struct fault *fault, json_t *value)
{
    const struct naming *op = arg;
    call_finish(op->call, fault, op->given);
}

static bool rule_rename(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct naming *op = arg;
    observers_rename(ledger, &op->change);
    return true;
}

static void renamed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    const struct naming *op = arg;
    op->next(op->walk, fault, NULL);
}

static bool rename_in(void *arg, const struct gadget *gadget, value_cb *next, void *walk)
{
    struct naming *op = arg;
    if (!texts_have(&gadget->source_users, op->call->who->user))
        return false;
    op->next = next;
    op->walk = walk;
    aftermath_run_narrowing((struct change){ .who = op->call->who,
                                             .gadget = gadget->id,
                                             .rule = rule_rename,
                                             .wanted.tables = WANT_OBSERVED },
                            renamed, op);
    return true;
}

static void naming_stored(void *arg, const struct fault *fault, json_t *old)
{
    struct naming *op = arg;
    struct pool *pool = op->call->pool;
    /* All count as added, so that a call which failed halfway can be made again. */
    op->change.added = op->names;
    for (size_t i = 0; i < json_array_size(old); i++) {
        const char *name = json_string_value(json_array_get(old, i));
        if (!texts_have(&op->names, name))
            ARRAY_ADD(pool, op->change.dropped, pool_text(pool, name));
    }
    if (fault)
        naming_finish(op, fault, NULL);
    else
        walk_gadgets(op->call->who->user, rename_in, naming_finish, op);
}

/* A list that an admin has made useless can still be shortened. */
static void naming_got_old(void *arg, const struct fault *fault, json_t *old)
{
    struct naming *op = arg;
    struct call *call = op->call;
    const struct scope *scope = op->change.scope;
    struct event event = { .name = "readers.set",
                           .gatekeeper = scope->gatekeeper,
                           .url = scope->resource->url,
                           .readers = op->given };
    if (fault || !op->given)
        call_finish(call, fault, old);
    else if (!scope_is_nameable(scope) &&
             json_array_size(strings_without(call->pool, op->given, old)))
        call_finish(call,
                    FAULT(FAULT_DENIED,
                          "An admin has forbidden naming the readers of what is read from %s. Each "
                          "person needs access there.",
                          scope_vendor(scope)),
                    NULL);
    else
        store_set_readers(scope, op->given, audit_entry(call->pool, call->who, event),
                          naming_stored, op);
}

static void naming_run(struct naming *op, const struct scope *scope)
{
    op->change.scope = scope;
    if (scope_policy(scope) == OBSERVERS_NONE)
        call_finish(
            op->call,
            FAULT(FAULT_INVALID, "A resource of %s has no list of readers.", scope_vendor(scope)),
            NULL);
    else
        store_get_readers(scope, naming_got_old, op);
}

static void naming_resolved(void *arg, const struct fault *fault, struct binding *binding)
{
    struct naming *op = arg;
    if (!call_failed(op->call, fault))
        naming_run(op, &KEEP(op->call, binding)->scope);
}

static void naming_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct naming *op = arg;
    struct call *call = op->call;
    if (call_failed(call, fault))
        return;
    const struct source *source =
        ledger_source(KEEP(call, ledger), json_string_value(call->argv[0]));
    if (source && text_equal(source->scope.user, call->who->user))
        naming_run(op, &source->scope);
    else
        call_finish(call,
                    FAULT(FAULT_NOT_FOUND, "The gadget has no such source on an account of yours."),
                    NULL);
}

/* Takes each in its normal form, once. */
static bool names_read(struct naming *op, const json_t *given, struct fault *fault)
{
    if (json_array_size(given) > READERS_MAX)
        return REFUSE(fault, FAULT_LIMIT, "A resource can have at most %d readers.", READERS_MAX);
    for (size_t i = 0; i < json_array_size(given); i++) {
        char *name = name_fold(value_span(json_array_get(given, i)), "A user's name", fault);
        if (!name)
            return false;
        pool_on_free(op->call->pool, free, name);
        texts_add(op->call->pool, &op->names, name);
    }
    op->given = pool_take(op->call->pool, json_array());
    FOR_EACH (name, op->names)
        json_array_append_new(op->given, json_string(name));
    return true;
}

void api_set_readers(struct call *call, json_t *const argv[])
{
    struct naming *op = POOL_NEW(call->pool, struct naming, .call = call);
    struct fault fault;
    if (names_read(op, argv[1], &fault))
        scope_resolve(call->who, value_span(argv[0]), SPAN(""), SPAN(""), naming_resolved, op);
    else
        call_finish(call, &fault, NULL);
}

void api_set_source_readers(struct call *call, json_t *const argv[])
{
    struct naming *op = POOL_NEW(call->pool, struct naming, .call = call);
    struct fault fault;
    if (names_read(op, argv[1], &fault))
        ledger_glance(call->self, (struct wanted){ .tables = WANT_SOURCES }, naming_got_ledger, op);
    else
        call_finish(call, &fault, NULL);
}

void api_list_readers(struct call *call, json_t *const argv[])
{
    scope_resolve(call->who, value_span(argv[0]), SPAN(""), SPAN(""), naming_resolved,
                  POOL_NEW(call->pool, struct naming, .call = call));
}
