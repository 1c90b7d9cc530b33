/* Pages of actions: one gadget's, and a person's inbox across gadgets. */
#include <stdlib.h>

#include "kernel/actions/head.h"
#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/engine/change.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"

enum { PAGE_ACTIONS_MAX = 100, PAGE_GADGETS_MAX = 50 };

static const struct fault bad_cursor = { .code = FAULT_INVALID,
                                         .message = "That is not a cursor of this list." };

struct listing {
    struct call *call;
    json_t *actions; /* the page so far */
    int64_t bytes;
    char gadget[ID_SIZE];
    int64_t after;
    json_t *found; /* what choose() gave for `gadget` */

    json_t *hints; /* only in the inbox */
    size_t index;
    bool hidden; /* they cannot be verified for `gadget` */
};

static void inbox_next(struct listing *listing);

/* Takes `cursor`. */
static void listing_finish(struct listing *listing, const struct fault *fault, json_t *cursor)
{
    json_t *page = json_pack("{soso?}", "actions", listing->actions, "cursor", cursor);
    call_finish(listing->call, fault, page);
    json_decref(page);
    json_decref(listing->found);
    json_decref(listing->hints);
    free(listing);
}

/* Takes whichever comes first from the fronts of two lists in order, once if it is in both. */
static json_t *take_first(const json_t *open, size_t *i, const json_t *history, size_t *j)
{
    json_t *a = json_array_get(open, *i), *b = json_array_get(history, *j);
    json_t *first = a && (!b || head_id(a) <= head_id(b)) ? a : b;
    *i += a && head_id(a) == head_id(first);
    *j += b && head_id(b) == head_id(first);
    return first;
}

/*
 * From {after, count, bytes: what the page holds so far, inbox?}, gives {ids, waiting: [id], bytes,
 * more, title}. A page has at least one action, however large.
 */
static json_t *choose(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *waiting = queue_waiting(ledger), *waiting_ids = json_array(), *ids = json_array(),
           *head;
    size_t i, j = 0;
    json_array_foreach (waiting, i, head)
        json_array_append(waiting_ids, json_object_get(head, "id"));
    bool inbox = json_is_true(json_object_get(input, "inbox"));
    int64_t count = record_integer(input, "count"), bytes = record_integer(input, "bytes");
    for (i = 0; (head = take_first(inbox ? waiting : ledger->open, &i, ledger->history, &j));) {
        if (head_id(head) <= record_integer(input, "after") ||
            (inbox && !json_equal(json_object_get(head, "user"), json_object_get(input, "user"))))
            continue;
        bytes += record_integer(head, "size");
        if (count == PAGE_ACTIONS_MAX || (count && bytes > ACTION_BYTES_MAX))
            break;
        count++;
        json_array_append(ids, json_object_get(head, "id"));
    }
    json_decref(waiting);
    return json_pack("{sososIsbss}", "ids", ids, "waiting", waiting_ids, "bytes", (json_int_t)bytes,
                     "more", head != NULL, "title", record_string(ledger->record, "title"));
}

static void listing_loaded(void *arg, const struct fault *fault, json_t *actions)
{
    struct listing *listing = arg;
    const json_t *found = listing->found, *ids = json_object_get(found, "ids");
    size_t i;
    json_t *action;
    json_array_foreach (actions, i, action) {
        bool waiting = ids_include(json_object_get(found, "waiting"), head_id(action));
        json_t *shape = listing->hidden
                            ? shape_hidden(action)
                            : shape_for_person(action, waiting && !head_has(action, "approved"));
        if (listing->hints) {
            json_object_set_new(shape, "gadget", json_string(listing->gadget));
            json_object_set(shape, "gadgetTitle", json_object_get(found, "title"));
        }
        json_array_append_new(listing->actions, shape);
    }
    listing->bytes = record_integer(found, "bytes");
    if (json_array_size(ids))
        listing->after = json_integer_value(json_array_get(ids, json_array_size(ids) - 1));
    if (fault || json_is_true(json_object_get(found, "more")))
        listing_finish(listing, fault,
                       json_sprintf("%s:%lld", listing->gadget, (long long)listing->after));
    else if (listing->hints)
        inbox_next(listing);
    else
        listing_finish(listing, NULL, NULL);
}

static void listing_load(struct listing *listing)
{
    ledger_load(listing->gadget, json_object_get(listing->found, "ids"),
                1U << PART_PLAN | 1U << PART_OUTCOME, listing_loaded, listing);
}

/* The actions were chosen before this check, so it covers whatever they can hold. */
static void inbox_viewed(void *arg, const struct fault *fault, json_t *record)
{
    struct listing *listing = arg;
    listing->hidden = fault != NULL;
    if (fault_is(fault, CAUSE_NO_GADGET))
        inbox_next(listing);
    else if (fault && fault->code != FAULT_UNVERIFIED)
        listing_finish(listing, fault, NULL);
    else
        listing_load(listing);
}

static void listing_chosen(void *arg, const struct fault *fault, json_t *found)
{
    struct listing *listing = arg;
    json_decref(listing->found);
    listing->found = json_incref(found);
    if (fault_is(fault, CAUSE_NO_GADGET) && listing->hints)
        inbox_next(listing);
    else if (fault)
        listing_finish(listing, fault, NULL);
    else if (listing->hints && json_array_size(json_object_get(found, "ids")))
        gadget_view(listing->call->who, span_of(listing->gadget), inbox_viewed, listing);
    else
        listing_load(listing);
}

static void listing_choose(struct listing *listing, struct ledger_request request)
{
    request.gadget = listing->gadget;
    change_run_with(listing->call->who, request, choose,
                    json_pack("{sIsIsIsb}", "after", (json_int_t)listing->after, "count",
                              (json_int_t)json_array_size(listing->actions), "bytes",
                              (json_int_t)listing->bytes, "inbox", listing->hints != NULL),
                    listing_chosen, listing);
}

/* A cursor is GADGET:ID. If it is wrong, this finishes the call and returns NULL. */
static struct listing *listing_new(struct call *call, const json_t *options)
{
    struct span cursor = value_span(json_object_get(options, "cursor")), gadget = SPAN("");
    uint64_t after = 0;
    if (cursor.len &&
        !(span_take(&cursor, ID_SIZE - 1, &gadget) && id_valid(gadget) &&
          span_take_prefix(&cursor, ":") && span_to_u64(cursor, &after) && after <= INT64_MAX)) {
        call_finish(call, &bad_cursor, NULL);
        return NULL;
    }
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){ .call = call, .actions = json_array(), .after = (int64_t)after };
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
    listing_choose(
        listing, (struct ledger_request){ .history_after = listing->after,
                                          .history_count = only_open ? 0 : PAGE_ACTIONS_MAX + 1 });
}

/* A gadget with a stale hint besides its own comes twice, and the second time has nothing new. */
static void inbox_next(struct listing *listing)
{
    const char *hint = json_string_value(json_array_get(listing->hints, listing->index));
    if (!hint) {
        listing_finish(listing, NULL, NULL);
        return;
    }
    if (strncmp(hint, listing->gadget, ID_SIZE - 1) != 0)
        listing->after = 0;
    id_copy(listing->gadget, hint);
    if (listing->index++ == PAGE_GADGETS_MAX)
        listing_finish(listing, NULL,
                       json_sprintf("%s:%lld", listing->gadget, (long long)listing->after));
    else
        listing_choose(
            listing, (struct ledger_request){ .audience = listing->call->who->user, .hint = hint });
}

static void inbox_got_hints(void *arg, const struct fault *fault, json_t *hints)
{
    struct listing *listing = arg;
    listing->hints = json_incref(hints);
    if (fault)
        listing_finish(listing, fault, NULL);
    else
        inbox_next(listing);
}

void api_list_pending_actions(struct call *call, json_t *const argv[])
{
    struct listing *listing = listing_new(call, argv[0]);
    if (listing)
        ledger_list_hints(call->who->user, listing->gadget, PAGE_GADGETS_MAX + 1, inbox_got_hints,
                          listing);
}

static json_t *count_waiting(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *waiting = queue_waiting(ledger), *head;
    json_int_t count = 0;
    size_t i;
    json_array_foreach (waiting, i, head)
        count += json_equal(json_object_get(head, "user"), json_object_get(input, "user"));
    json_decref(waiting);
    return json_integer(count);
}

void api_count_pending_actions(struct call *call, json_t *const argv[])
{
    change_run(call->who, call->self, count_waiting, json_object(), call_finish, call);
}
