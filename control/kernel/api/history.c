/* The actions that were one person's to decide and are finished with, across gadgets. */
#include <stdlib.h>

#include "kernel/actions/head.h"
#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"
#include "store/gadgets/decided.h"

enum { PAGE_ACTIONS = 50 };

/* Every action is loaded before its gadget is viewed, so that the check covers what it holds. */
struct history {
    struct call *call;
    json_t *hints;
    size_t loaded, shown; /* of `hints`, and of `actions` */
    int64_t bytes;
    json_t *actions, *shapes;
    json_t *views; /* by gadget: its record; {} if the person may not see what it has read */
};

static void history_finish(struct history *history, const struct fault *fault)
{
    bool more = history->loaded < json_array_size(history->hints);
    const json_t *last = json_array_get(history->hints, history->loaded - 1);
    json_t *page = json_pack("{sosO?}", "actions", history->shapes, "cursor",
                             more ? json_object_get(last, "cursor") : NULL);
    call_finish(history->call, fault, page);
    json_decref(page);
    json_decref(history->hints);
    json_decref(history->actions);
    json_decref(history->views);
    free(history);
}

static void history_show(struct history *history);

static const char *gadget_in_hand(const struct history *history)
{
    return record_string(json_array_get(history->actions, history->shown), "gadget");
}

static void history_viewed(void *arg, const struct fault *fault, json_t *record)
{
    struct history *history = arg;
    if (fault && !fault_is(fault, CAUSE_NO_GADGET) && fault->code != FAULT_UNVERIFIED) {
        history_finish(history, fault);
        return;
    }
    json_object_set_new(history->views, gadget_in_hand(history),
                        fault ? json_object() : json_incref(record));
    history_show(history);
}

static void history_show(struct history *history)
{
    for (json_t *action; (action = json_array_get(history->actions, history->shown));
         history->shown++) {
        const json_t *record = json_object_get(history->views, gadget_in_hand(history));
        if (!record) {
            gadget_view(history->call->who, span_of(gadget_in_hand(history)), history_viewed,
                        history);
            return;
        }
        if (!json_object_size(record))
            continue;
        json_t *shape = shape_for_person(action, false);
        json_object_set(shape, "gadget", json_object_get(action, "gadget"));
        json_object_set(shape, "gadgetTitle", json_object_get(record, "title"));
        json_array_append_new(history->shapes, shape);
    }
    history_finish(history, NULL);
}

static void history_load(struct history *history);

static void history_loaded(void *arg, const struct fault *fault, json_t *actions)
{
    struct history *history = arg;
    json_t *action = json_array_get(actions, 0);
    const json_t *hint = json_array_get(history->hints, history->loaded++);
    if (head_has(action, "filed") &&
        strcmp(record_string(action, "user"), history->call->who->user) == 0) {
        json_object_set(action, "gadget", json_object_get(hint, "gadget"));
        json_array_append(history->actions, action);
        history->bytes += record_integer(action, "size");
    }
    if (fault)
        history_finish(history, fault);
    else
        history_load(history);
}

static void history_load(struct history *history)
{
    const json_t *hint = json_array_get(history->hints, history->loaded);
    if (!hint || history->loaded == PAGE_ACTIONS || history->bytes >= ACTION_BYTES_MAX) {
        history_show(history);
        return;
    }
    json_t *ids = json_pack("[O]", json_object_get(hint, "id"));
    ledger_load(record_string(hint, "gadget"), ids, 1U << PART_PLAN | 1U << PART_OUTCOME,
                history_loaded, history);
    json_decref(ids);
}

static void history_got_hints(void *call, const struct fault *fault, json_t *hints)
{
    struct history *history = xmalloc(sizeof *history);
    *history = (struct history){ .call = call,
                                 .hints = json_incref(hints),
                                 .actions = json_array(),
                                 .shapes = json_array(),
                                 .views = json_object() };
    if (fault)
        history_finish(history, fault);
    else
        history_load(history);
}

void api_list_decided_actions(struct call *call, json_t *const argv[])
{
    decided_list(call->who->user, value_span(json_object_get(argv[0], "cursor")), PAGE_ACTIONS + 1,
                 history_got_hints, call);
}
