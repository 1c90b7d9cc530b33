/* Pages of actions: one gadget's, and a person's inbox across gadgets. */
#include <inttypes.h>

#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/engine/change.h"
#include "kernel/engine/turns.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"

enum { PAGE_ACTIONS_MAX = 100, PAGE_GADGETS_MAX = 50 };

struct listing {
    struct call *call;
    json_t *actions; /* the page so far */
    int64_t bytes;
    json_t *hints;  /* only in the inbox */
    bool under_way; /* it lists those, in place of the ones that wait */
    size_t index;

    /* Of the gadget in hand. */
    char gadget[ID_SIZE];
    const char *title;
    int64_t after;
    int64_t chosen[PAGE_ACTIONS_MAX], waiting[PAGE_ACTIONS_MAX];
    struct ids ids, waiting_ids; /* in those two */
    bool more, hidden;           /* the second: they cannot be verified for it */
};

static void inbox_next(struct listing *listing);

static void listing_finish(struct listing *listing, bool more)
{
    call_return_page(listing->call, "actions", json_incref(listing->actions),
                     more ? json_sprintf("%s:%" PRId64, listing->gadget, listing->after) : NULL);
}

/* A page has at least one action, however large. */
static void choose(struct listing *listing, int64_t id, int64_t size)
{
    size_t count = json_array_size(listing->actions) + listing->ids.count;
    if (id <= listing->after)
        return;
    listing->more =
        count == PAGE_ACTIONS_MAX || (count && listing->bytes + size > ACTION_BYTES_MAX);
    if (listing->more)
        return;
    listing->bytes += size;
    listing->after = listing->ids.at[listing->ids.count++] = id;
}

/*
 * The inbox has those that wait for this person, or else those that are under way. A gadget's page
 * merges its open ones and its history.
 */
static void choose_from(struct listing *listing, struct ledger *ledger)
{
    struct actions waiting = turns_waiting(ledger);
    struct actions inbox = listing->under_way ? turns_under_way(ledger) : waiting;
    const struct actions *open = listing->hints ? &inbox : ledger_open_actions(ledger);
    const struct history *history = &ledger->history;
    listing->ids = (struct ids){ listing->chosen, 0 };
    listing->waiting_ids = (struct ids){ listing->waiting, 0 };
    listing->more = false;
    for (size_t i = 0, j = 0; !listing->more && (i < open->count || j < history->count);) {
        if (i < open->count && (j == history->count || open->at[i]->id <= history->at[j]->id)) {
            const struct action *action = open->at[i++];
            if (!listing->hints || text_equal(action->user, listing->call->who->user))
                choose(listing, action->id, action->size);
        } else {
            const struct filing *filing = history->at[j++];
            choose(listing, filing->id, filing->size);
        }
    }
    FOR_EACH (action, waiting)
        if (ids_have(&listing->ids, action->id))
            listing->waiting_ids.at[listing->waiting_ids.count++] = action->id;
}

/* After a fault the inbox has gone on to the next gadget, or the call has been finished. */
static bool gadget_failed(struct listing *listing, const struct fault *fault)
{
    if (!listing->hints || !fault_is_unlisted(fault))
        return call_failed(listing->call, fault);
    inbox_next(listing);
    return true;
}

static void listing_loaded(void *arg, const struct fault *fault, struct action_list *loaded)
{
    struct listing *listing = arg;
    if (gadget_failed(listing, fault))
        return;
    FOR_EACH (action, loaded->all) {
        bool waiting = ids_have(&listing->waiting_ids, action->id) && !action->approved;
        json_t *shape =
            listing->hidden ? shape_hidden(action, waiting) : shape_for_person(action, waiting);
        if (listing->hints)
            json_object_update_new(shape, json_pack("{ssss}", "gadget", listing->gadget,
                                                    "gadgetTitle", listing->title));
        json_array_append_new(listing->actions, shape);
    }
    if (listing->hints && !listing->more)
        inbox_next(listing);
    else
        listing_finish(listing, listing->more);
}

/* The actions were chosen before this check, so it covers whatever they can hold. */
static void listing_viewed(void *arg, const struct fault *fault, struct access *access)
{
    struct listing *listing = arg;
    listing->hidden = fault != NULL;
    if (!gadget_failed(listing, fault && fault->code == FAULT_UNVERIFIED ? NULL : fault))
        ledger_load_actions(listing->gadget, listing->ids, 1U << PART_PROPOSAL | 1U << PART_OUTCOME,
                            listing_loaded, listing);
}

static void listing_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct listing *listing = arg;
    if (gadget_failed(listing, fault))
        return;
    listing->title = pool_text(listing->call->pool, ledger->gadget->title);
    choose_from(listing, ledger);
    if (listing->hints && listing->ids.count)
        gadget_view(listing->call->who, span_of(listing->gadget), listing_viewed, listing);
    else
        listing_viewed(listing, NULL, NULL);
}

/* A cursor is GADGET:ID. If it is wrong, this finishes the call and returns NULL. */
static struct listing *listing_new(struct call *call, const json_t *options)
{
    struct span cursor = option_span(options, "cursor"), gadget = SPAN("");
    uint64_t after = 0;
    if (cursor.len &&
        !(span_take(&cursor, ID_SIZE - 1, &gadget) && id_valid(gadget) &&
          span_take_prefix(&cursor, ":") && span_to_u64(cursor, &after) && after <= INT64_MAX)) {
        call_finish(call, FAULT(FAULT_INVALID, "That is not a cursor of this list."), NULL);
        return NULL;
    }
    struct listing *listing =
        POOL_NEW(call->pool, struct listing, call, pool_take(call->pool, json_array()),
                 .after = (int64_t)after);
    memcpy(listing->gadget, gadget.data, gadget.len);
    return listing;
}

void api_list_actions(struct call *call, json_t *const argv[])
{
    struct listing *listing = listing_new(call, argv[0]);
    if (!listing)
        return;
    id_copy(listing->gadget, call->self);
    bool only_open = json_is_true(json_object_get(argv[0], "open"));
    struct wanted wanted = { .history_after = listing->after,
                             .history_count = only_open ? 0 : PAGE_ACTIONS_MAX + 1 };
    change_run((struct change){ .gadget = listing->gadget, .wanted = wanted }, listing_got_ledger,
               listing);
}

/* A gadget with a stale hint besides its own comes twice, and the second time has nothing new. */
static void inbox_next(struct listing *listing)
{
    const char *hint = json_string_value(json_array_get(listing->hints, listing->index));
    if (!hint) {
        listing_finish(listing, false);
        return;
    }
    if (strncmp(hint, listing->gadget, ID_SIZE - 1) != 0)
        listing->after = 0;
    id_copy(listing->gadget, hint);
    if (listing->index++ == PAGE_GADGETS_MAX)
        listing_finish(listing, true);
    else
        change_run((struct change){ .gadget = listing->gadget,
                                    .audience = listing->call->who->user,
                                    .hint = hint },
                   listing_got_ledger, listing);
}

static void inbox_got_hints(void *arg, const struct fault *fault, json_t *hints)
{
    struct listing *listing = arg;
    listing->hints = pool_share(listing->call->pool, hints);
    if (!call_failed(listing->call, fault))
        inbox_next(listing);
}

void api_list_pending_actions(struct call *call, json_t *const argv[])
{
    struct listing *listing = listing_new(call, argv[0]);
    if (!listing)
        return;
    listing->under_way = json_is_true(json_object_get(argv[0], "underWay"));
    ledger_list_hints(call->who->user, listing->gadget, PAGE_GADGETS_MAX + 1, inbox_got_hints,
                      listing);
}

static void count_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    struct actions waiting = turns_waiting(ledger);
    json_int_t count = 0;
    FOR_EACH (action, waiting)
        count += text_equal(action->user, call->who->user);
    call_return(call, json_integer(count));
}

void api_count_pending_actions(struct call *call, json_t *const argv[])
{
    change_run((struct change){ .gadget = call->self }, count_got_ledger, call);
}
