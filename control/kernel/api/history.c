/* The actions that were one person's to decide and are finished with, across gadgets. */
#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"
#include "store/gadgets/decided.h"
#include "store/gadgets/ledger.h"

enum { PAGE_ACTIONS = 50 };

struct found {
    const char *gadget;
    struct action *action;
};
ARRAY(founds, struct found);

/* Every action is loaded before its gadget is viewed, so that the check covers what it holds. */
struct listing {
    struct call *call;
    struct decideds hints;
    struct founds found;
    size_t loaded, shown; /* of those two */
    int64_t bytes;
    json_t *shapes;
    struct texts viewed;    /* gadgets */
    struct gadgets visible; /* those of them whose reads the person may see */
};

static access_cb listing_viewed;

static void listing_show(struct listing *op)
{
    for (; op->shown < op->found.count; op->shown++) {
        const struct found *found = op->found.at[op->shown];
        if (!texts_have(&op->viewed, found->gadget)) {
            texts_add(op->call->pool, &op->viewed, found->gadget);
            gadget_view(op->call->who, span_of(found->gadget), listing_viewed, op);
            return;
        }
        const struct gadget *gadget = ARRAY_FIND(op->visible, id, found->gadget);
        if (!gadget)
            continue;
        json_t *shape = shape_for_person(found->action, false);
        json_object_update_new(
            shape, json_pack("{ssss}", "gadget", gadget->id, "gadgetTitle", gadget->title));
        json_array_append_new(op->shapes, shape);
    }
    bool more = op->loaded < op->hints.count;
    call_return_page(op->call, "actions", json_incref(op->shapes),
                     more ? json_string(op->hints.at[op->loaded - 1]->cursor) : NULL);
}

static void listing_viewed(void *arg, const struct fault *fault, struct access *access)
{
    struct listing *op = arg;
    if (access)
        ARRAY_ADD(op->call->pool, op->visible, KEEP(op->call, access)->gadget);
    if (fault && !fault_is_unlisted(fault) && fault->code != FAULT_UNVERIFIED)
        call_finish(op->call, fault, NULL);
    else
        listing_show(op);
}

static action_list_cb listing_loaded;

static void listing_load(struct listing *op)
{
    if (op->loaded == op->hints.count || op->loaded == PAGE_ACTIONS ||
        op->bytes >= ACTION_BYTES_MAX) {
        listing_show(op);
        return;
    }
    struct decided *hint = op->hints.at[op->loaded];
    ledger_load_actions(hint->gadget, (struct ids){ &hint->id, 1 },
                        1U << PART_PROPOSAL | 1U << PART_OUTCOME, listing_loaded, op);
}

static void listing_loaded(void *arg, const struct fault *fault, struct action_list *loaded)
{
    struct listing *op = arg;
    struct call *call = op->call;
    if (!fault_is_unlisted(fault) && call_failed(call, fault))
        return;
    const char *gadget = op->hints.at[op->loaded++]->gadget;
    struct action *action = fault ? NULL : ARRAY_FIND(loaded->all, user, call->who->user);
    if (action && action->filed) {
        ARRAY_ADD(call->pool, op->found,
                  POOL_NEW(call->pool, struct found, gadget, KEEP(call, action)));
        op->bytes += action->size;
    }
    listing_load(op);
}

static void listing_got_hints(void *arg, const struct fault *fault, struct decided_list *hints)
{
    struct call *call = arg;
    if (!call_failed(call, fault))
        listing_load(POOL_NEW(call->pool, struct listing, call, KEEP(call, hints)->all,
                              .shapes = pool_take(call->pool, json_array())));
}

void api_list_decided_actions(struct call *call, json_t *const argv[])
{
    store_list_decided(call->who->user, option_span(argv[0], "cursor"), PAGE_ACTIONS + 1,
                       listing_got_hints, call);
}
