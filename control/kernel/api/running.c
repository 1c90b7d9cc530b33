#include "kernel/api/running.h"

#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/core/audit.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"
#include "store/nodes/bus.h"
#include "store/nodes/census.h"

struct listing {
    struct call *call;
    const char *order;
    uint64_t skipped;
    json_t *page, *shown;
};

static void listing_finish(void *arg, const struct fault *fault, struct gadget_page *records)
{
    struct listing *listing = arg;
    json_t *row;
    size_t i;
    json_array_foreach (fault ? NULL : listing->shown, i, row) {
        const struct gadget *gadget = ARRAY_FIND(records->gadgets, id, record_string(row, "id"));
        json_object_update_missing_new(
            row, json_pack("{sssssnsn}", "title", gadget ? gadget->title : "", "owner",
                           gadget ? gadget->owner_name : "", "memory", "cpu"));
        json_object_set_new(row, "started", value_date(record_integer(row, "started")));
    }
    call_finish(listing->call, fault, pool_take(listing->call->pool, listing->page));
}

static int compare_rows(const void *a, const void *b, void *order)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    int64_t difference = record_integer(second, order) - record_integer(first, order);
    return difference ? (difference > 0) - (difference < 0)
                      : strcmp(record_string(first, "id"), record_string(second, "id"));
}

/* A new array of one page of `rows`, those that use most first. */
static json_t *cut_page(const struct listing *listing, const json_t *rows)
{
    size_t count = json_array_size(rows);
    json_t **sorted = xcalloc(count + 1, sizeof(json_t *)), *page = json_array();
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(rows, i);
    qsort_r(sorted, count, sizeof(json_t *), compare_rows, (void *)listing->order);
    for (size_t i = listing->skipped; i < count && json_array_size(page) < GADGETS_PER_PAGE; i++)
        json_array_append(page, sorted[i]);
    free(sorted);
    return page;
}

static void listing_got_answers(void *arg, const struct fault *fault, json_t *answers)
{
    struct listing *listing = arg;
    json_t *rows = json_array(), *nodes = json_array(), *answer, *row;
    const char *node;
    json_object_foreach (answers, node, answer) {
        json_t *own = json_object_get(answer, "gadgets");
        size_t i;
        json_array_foreach (own, i, row)
            json_object_set_new(row, "node", json_string(node));
        json_array_extend(rows, own);
        json_array_append_new(
            nodes, json_pack("{ssso?}", "id", node, "running",
                             own ? json_integer((json_int_t)json_array_size(own)) : NULL));
    }
    json_t *shown = listing->shown = cut_page(listing, rows);
    size_t next = listing->skipped + json_array_size(shown);
    listing->page = json_pack("{sososo?}", "gadgets", shown, "nodes", nodes, "cursor",
                              next < json_array_size(rows) ? json_sprintf("%zu", next) : NULL);
    json_decref(rows);
    struct texts ids = { 0 };
    for (size_t i = 0; i < json_array_size(shown); i++)
        ARRAY_ADD(listing->call->pool, ids, record_string(json_array_get(shown, i), "id"));
    if (fault)
        listing_finish(listing, fault, NULL);
    else
        store_get_gadgets(&ids, listing_finish, listing);
}

void api_list_running_gadgets(struct call *call, json_t *const argv[])
{
    const json_t *cursor = json_object_get(argv[0], "cursor");
    const json_t *order = json_object_get(argv[0], "orderBy");
    struct span name = order ? value_span(order) : SPAN("memory");
    uint64_t skipped = 0;
    if (!span_is(name, "memory") && !span_is(name, "cpu") && !span_is(name, "storage")) {
        call_finish(call, FAULT(FAULT_INVALID, "orderBy is memory, cpu or storage."), NULL);
    } else if (cursor && !span_to_u64(value_span(cursor), &skipped)) {
        call_finish(call, FAULT(FAULT_INVALID, "That is not a cursor of this list."), NULL);
    } else {
        census_take(listing_got_answers,
                    POOL_NEW(call->pool, struct listing, call, name.data, .skipped = skipped));
    }
}

/* The notice goes first: a gadget that has filled Redis must still be stopped. */
static void stop_got_record(void *arg, const struct fault *fault, struct gadget *gadget)
{
    struct call *call = arg;
    const char *id = json_string_value(call->argv[0]);
    if (!gadget && !fault_is(fault, CAUSE_DAMAGED)) {
        call_finish(call, fault ? fault : &fault_no_gadget, NULL);
        return;
    }
    bus_publish(TOPIC_STOP, json_pack("{ss}", "gadget", id));
    struct event event = { .name = "gadget.stop",
                           .gadget = id,
                           .title = gadget ? gadget->title : NULL };
    audit_append(audit_entry(call->pool, call->who, event), call_finish, call);
}

void api_stop_gadget(struct call *call, json_t *const argv[])
{
    if (id_valid(value_span(argv[0])))
        store_get_gadget(json_string_value(argv[0]), stop_got_record, call);
    else
        call_finish(call, &fault_no_gadget, NULL);
}
