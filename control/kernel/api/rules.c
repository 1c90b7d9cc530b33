/* Across gadgets: the rules that one person has turned on, and the bindings that they have lent. */
#include "kernel/actions/kinds.h"
#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/engine/change.h"
#include "kernel/engine/turns.h"
#include "rpc/json.h"

enum { PAGE_GADGETS = 50 };

struct listing {
    struct call *call;
    bool lent; /* it lists those bindings, and not rules */
    const char *audience;
    json_t *hints, *page;
    size_t next; /* in `hints` */
    char gadget[ID_SIZE];
    json_t *found; /* in that gadget */
};

static void add_rules(json_t *rules, const struct binding *binding)
{
    FOR_EACH (kind, binding->rules)
        json_array_append_new(rules,
                              json_pack("{ssssssss}", "binding", binding->name, "url",
                                        binding->scope.resource->url, "actionKind", kind, "label",
                                        kind_label(binding->scope.gatekeeper, kind)));
}

static void listing_next(struct listing *op);

/* A binding outlasts its user's role. It is then listed with nothing of the gadget but its id. */
static void listing_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct listing *op = arg;
    size_t i;
    json_t *each;
    json_array_foreach (access || op->lent ? op->found : NULL, i, each) {
        json_object_update_new(each, json_pack("{ssss*}", "gadget", op->gadget, "gadgetTitle",
                                               access ? access->gadget->title : NULL));
        json_array_append(op->page, each);
    }
    if (fault_is_unlisted(fault) || !call_failed(op->call, fault))
        listing_next(op);
}

static void listing_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct listing *op = arg;
    json_array_clear(op->found);
    /* A gadget with a stale hint besides its own comes twice. */
    if (fault || text_equal(op->gadget, ledger->gadget->id)) {
        listing_opened(op, fault, NULL);
        return;
    }
    id_copy(op->gadget, ledger->gadget->id);
    bindings_sort(ledger_bindings(ledger));
    FOR_EACH (binding, *ledger_bindings(ledger)) {
        if (!text_equal(binding->scope.user, op->call->who->user))
            continue;
        if (!op->lent)
            add_rules(op->found, binding);
        else if (binding_is_lent(ledger, binding))
            json_array_append_new(op->found, shape_binding(binding));
    }
    if (json_array_size(op->found))
        gadget_open(op->call->who, span_of(op->gadget), listing_opened, op);
    else
        listing_next(op);
}

static void listing_next(struct listing *op)
{
    json_t *hint = json_array_get(op->hints, op->next);
    if (!hint || op->next++ == PAGE_GADGETS) {
        call_return_page(op->call, op->lent ? "bindings" : "rules", json_incref(op->page),
                         json_incref(hint));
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

static void listing_start(struct call *call, const json_t *options, bool lent)
{
    struct pool *pool = call->pool;
    struct listing *op = POOL_NEW(
        pool, struct listing, call, lent, pool_printf(pool, AUDIENCE_RULES "%s", call->who->user),
        .page = pool_take(pool, json_array()), .found = pool_take(pool, json_array()));
    ledger_list_hints(op->audience, or_empty(option_text(options, "cursor")), PAGE_GADGETS + 1,
                      listing_got_hints, op);
}

void api_list_active_rules(struct call *call, json_t *const argv[])
{
    listing_start(call, argv[0], false);
}

void api_list_lent_bindings(struct call *call, json_t *const argv[])
{
    listing_start(call, argv[0], true);
}
