/* The rules that one person has turned on, across gadgets. */
#include "kernel/api/handlers.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/registry.h"
#include "rpc/json.h"

enum { PAGE_GADGETS = 50 };

struct listing {
    struct call *call;
    const char *audience;
    json_t *hints, *rules;
    size_t next; /* in `hints` */
    char gadget[ID_SIZE];
    json_t *found; /* in that gadget */
};

static void add_rules(json_t *rules, const struct gadget *gadget, const struct binding *binding)
{
    FOR_EACH (tag, binding->rules) {
        const char *label =
            gatekeeper_action_label(gatekeeper_named(binding->scope.gatekeeper), span_of(tag));
        json_array_append_new(rules, json_pack("{ssssssssssss}", "gadget", gadget->id,
                                               "gadgetTitle", gadget->title, "binding",
                                               binding->name, "url", binding->scope.resource->url,
                                               "actionKind", tag, "label", label ? label : tag));
    }
}

static void listing_next(struct listing *op);

static void listing_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct listing *op = arg;
    if (!fault)
        json_array_extend(op->rules, op->found);
    if (fault_is_unlisted(fault) || !call_failed(op->call, fault))
        listing_next(op);
}

static void listing_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct listing *op = arg;
    if (fault) {
        listing_opened(op, fault, NULL);
        return;
    }
    /* A gadget with a stale hint besides its own comes twice. */
    bool again = text_equal(op->gadget, ledger->gadget->id);
    id_copy(op->gadget, ledger->gadget->id);
    json_array_clear(op->found);
    FOR_EACH (binding, *ledger_bindings(ledger))
        if (!again && text_equal(binding->scope.user, op->call->who->user))
            add_rules(op->found, ledger->gadget, binding);
    gadget_open(op->call->who, span_of(op->gadget), listing_opened, op);
}

static void listing_next(struct listing *op)
{
    json_t *hint = json_array_get(op->hints, op->next);
    if (!hint || op->next++ == PAGE_GADGETS) {
        call_return_page(op->call, "rules", json_incref(op->rules), json_incref(hint));
        return;
    }
    char gadget[ID_SIZE];
    id_copy(gadget, json_string_value(hint));
    change_run((struct change){ .gadget = gadget,
                                .audience = op->audience,
                                .hint = json_string_value(hint) },
               listing_got_ledger, op);
}

static void listing_got_hints(void *arg, const struct fault *fault, json_t *hints)
{
    struct listing *op = arg;
    op->hints = pool_share(op->call->pool, hints);
    if (!call_failed(op->call, fault))
        listing_next(op);
}

void api_list_active_rules(struct call *call, json_t *const argv[])
{
    struct pool *pool = call->pool;
    struct listing *op = POOL_NEW(
        pool, struct listing, call, pool_printf(pool, AUDIENCE_RULES "%s", call->who->user),
        .rules = pool_take(pool, json_array()), .found = pool_take(pool, json_array()));
    ledger_list_hints(op->audience, or_empty(option_text(argv[0], "cursor")), PAGE_GADGETS + 1,
                      listing_got_hints, op);
}
