/* A gadget's sources, and what keeps each from working: what its pages need to tell people. */
#include "kernel/observers/sources.h"
#include "kernel/accounts/credential.h"
#include "kernel/api/handlers.h"
#include "kernel/engine/change.h"
#include "kernel/observers/observer.h"
#include "loop/loop.h"
#include "store/users/accounts.h"
#include "store/users/readers.h"

enum { BLOCKING_SHOWN_MS = 60 * 60 * 1000 };

struct listing {
    OP_HEADER;
    struct call *call;
    json_t *shapes;
};

struct lookup {
    struct listing *listing;
    const struct source *source;
    json_t *shape;
};

static void listing_arrive(struct listing *op, const struct fault *fault)
{
    if (op_arrive(op, fault))
        value_op_finish(op, op_note(op, NULL), op->shapes);
}

static void got_account(void *arg, const struct fault *fault, struct account *account)
{
    const struct lookup *lookup = arg;
    const char *trouble = !account                         ? "disconnected"
                          : account->expired               ? "expired"
                          : account_is_unreadable(account) ? "unreadable"
                          : lookup->source->unauthorized   ? "refused"
                                                           : NULL;
    json_object_set_new(lookup->shape, "accountTrouble", json_string(trouble));
    listing_arrive(lookup->listing, fault);
}

static void got_readers(void *arg, const struct fault *fault, json_t *names)
{
    const struct lookup *lookup = arg;
    json_object_set(lookup->shape, "readers", names);
    listing_arrive(lookup->listing, fault);
}

/* Whom it has shut out, and for whom it has lately blocked a read. */
static void add_people(json_t *shape, struct ledger *ledger, const struct source *source)
{
    json_t *out = json_array(), *blocking = json_array();
    FOR_EACH (observer, *ledger_observers(ledger)) {
        const struct clearance *clearance = clearance_of(observer, source);
        if (clearance && clearance->lapsed)
            json_array_append_new(out, json_string(observer->name));
        if (clearance && clock_now() - clearance->blocked < BLOCKING_SHOWN_MS)
            json_array_append_new(blocking, json_string(observer->name));
    }
    json_object_update_new(shape, json_pack("{soso}", "shutOut", out, "blocking", blocking));
}

/* Of somebody else's it tells the service, and nothing about the resource. */
static void add_source(struct listing *op, struct ledger *ledger, const struct source *source)
{
    static const char *const policies[] = { [OBSERVERS_NONE] = "nobody",
                                            [OBSERVERS_ACCOUNT] = "verified",
                                            [OBSERVERS_EACH_READ] = "verified",
                                            [OBSERVERS_NAMED] = "named" };
    const struct scope *scope = &source->scope;
    enum role role = op->call->access->role;
    bool own = text_equal(scope->user, op->call->who->user), bound = false;
    json_t *names = json_array();
    FOR_EACH (binding, *ledger_bindings(ledger)) {
        bound |= text_equal(binding->source, source->id);
        if (text_equal(binding->source, source->id) && (own || role >= ROLE_BUILD))
            json_array_append_new(names, json_string(binding->name));
    }
    json_t *shape =
        json_pack("{sssssssssssosbsbss*ss*}", "id", source->id, "gatekeeper", scope->gatekeeper,
                  "title", scope_vendor(scope), "user", scope->user_name, "admits",
                  policies[scope_policy(scope)], "bindings", names, "held",
                  source_is_held(ledger, source, INT64_MIN), "nameable", scope_is_nameable(scope),
                  "url", own ? scope->resource->url : NULL, "account", own ? scope->account : NULL);
    json_array_append_new(op->shapes, shape);
    if ((own || role == ROLE_OWNER) && ledger->wanted.tables & WANT_OBSERVERS)
        add_people(shape, ledger, source);

    struct lookup *lookup = POOL_NEW(op->pool, struct lookup, op, source, shape);
    if (own) {
        op_expect(op);
        store_get_readers(scope, got_readers, lookup);
    }
    if (bound && scope->account) {
        op_expect(op);
        store_get_account(scope->user, scope->account, got_account, lookup);
    }
}

static void listing_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    static const struct fault transferred = {
        .code = FAULT_UNAVAILABLE, .message = "The gadget has just changed owners. Try again."
    };
    struct listing *op = arg;
    op_expect(op);
    /* Only the row of the owner at the start of the call may have been loaded. */
    if (!fault && !text_equal(ledger->gadget->owner, op->call->access->gadget->owner))
        fault = &transferred;
    for (size_t i = 0; !fault && i < ledger_sources(ledger)->count; i++)
        add_source(op, ledger, ledger_sources(ledger)->at[i]);
    KEEP(op, ledger);
    listing_arrive(op, fault);
}

void api_list_gadget_sources(struct call *call, json_t *const argv[])
{
    const struct gadget *gadget = call->access->gadget;
    struct listing *op = value_op_new(sizeof *op, call_finish, call);
    op->call = call;
    op->shapes = pool_take(op->pool, json_array());

    bool all =
        call->access->role == ROLE_OWNER || texts_have(&gadget->source_users, call->who->user);
    struct wanted wanted = { .tables = all ? WANT_OBSERVED : WANT_SOURCES,
                             .observer = gadget->owner };
    if (gadget->source_users.count)
        change_run((struct change){ .gadget = call->self, .wanted = wanted }, listing_got_ledger,
                   op);
    else
        value_op_finish(op, NULL, op->shapes);
}
