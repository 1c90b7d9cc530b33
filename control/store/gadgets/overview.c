#include "store/gadgets/overview.h"

#include "store/gadgets/claims.h"
#include "store/gadgets/gadgets.h"
#include "store/redis/keys.h"

enum { NEWEST_CHECKED = 16, LARGEST_SHOWN = 10 };

struct overview {
    OP_HEADER;
    const char *user;
    struct usage *usage;
    const struct texts *coming;
    uint64_t enough;
    struct texts ids;
    struct gadget_page *largest;
    json_t *page;
};

static struct overview *overview_new(const char *user, value_cb *done, void *arg)
{
    struct overview *op = value_op_new(sizeof *op, done, arg);
    op->user = pool_text(op->pool, user);
    op->usage = usage_hold(op->pool, user);
    return op;
}

static void overview_read(struct overview *op, const struct texts *ids, query_cb *done)
{
    struct query query = { 0 };
    sizes_add_read(&query, op->user);
    FOR_EACH (id, *ids)
        query_extend(&query, "%s", id);
    store_send(&query, done, op);
}

/* ---- Counting ---- */

static void count_got_coming(void *arg, const struct fault *fault, redisReply **replies)
{
    struct overview *op = arg;
    int64_t count = fault ? 0 : reply_size(replies[0]->element[0]).gadgets;
    for (size_t i = 1; !fault && i < replies[0]->elements; i++)
        count += !reply_size(replies[0]->element[i]).gadgets;
    value_op_finish(op, fault, pool_take(op->pool, json_integer(count)));
}

static void count_flushed(void *arg, const struct fault *fault, json_t *value)
{
    struct overview *op = arg;
    if (fault)
        op_end(op, fault);
    else
        overview_read(op, op->coming, count_got_coming);
}

/* Another node may have made these, and not yet have measured them. */
static void count_got_newest(void *arg, const struct fault *fault, redisReply **replies)
{
    struct overview *op = arg;
    for (size_t i = 0; !fault && i < op->ids.count; i++) {
        struct key_subject subject = { 0 };
        id_copy(subject.id, op->ids.at[i]);
        if (!reply_size(replies[0]->element[1 + i]).gadgets)
            usage_touch(&subject);
    }
    usage_flush(op->usage, count_flushed, op);
}

/* The list also has the gadgets that are shared with them, and is only a hint. */
static void count_got_list(void *arg, const struct fault *fault, redisReply **replies)
{
    struct overview *op = arg;
    uint64_t listed = fault ? 0 : (uint64_t)replies[0]->integer + op->coming->count;
    if (listed <= op->enough) {
        value_op_finish(op, fault, pool_take(op->pool, json_integer((json_int_t)listed)));
        return;
    }
    for (size_t i = 0; i < replies[1]->elements; i++) {
        const char *id = strchr(reply_span(replies[1]->element[i]).data, ':');
        if (id && id_valid(span_of(id + 1)))
            ARRAY_ADD(op->pool, op->ids, pool_text(op->pool, id + 1));
    }
    overview_read(op, &op->ids, count_got_newest);
}

void store_count_gadgets(const char *user, const struct texts *coming, uint64_t enough,
                         value_cb *done, void *arg)
{
    struct overview *op = overview_new(user, done, arg);
    op->coming = coming;
    op->enough = enough;
    char tag[LIST_TAG_SIZE];
    struct query query = { 0 };
    query_add(&query, "ZCARD " KEY_GADGET_LIST, list_tag_of_user(tag, user));
    query_add(&query, "ZREVRANGE " KEY_GADGET_LIST " 0 %d", tag, (int64_t)NEWEST_CHECKED - 1);
    store_send(&query, count_got_list, op);
}

/* ---- Showing ---- */

static void storage_got_sizes(void *arg, const struct fault *fault, redisReply **replies)
{
    struct overview *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    json_t *largest = json_array();
    FOR_EACH (gadget, op->largest->gadgets) {
        size_t at = 0;
        while (at < op->ids.count && !text_equal(op->ids.at[at], gadget->id))
            at++;
        if (at == op->ids.count || !text_equal(gadget->owner, op->user))
            continue;
        struct size size = reply_size(replies[0]->element[1 + at]);
        json_array_append_new(largest, json_pack("{sssssIsI}", "id", gadget->id, "title",
                                                 gadget->title, "size", (json_int_t)size.bytes,
                                                 "data", (json_int_t)size.data));
    }
    struct size sum = reply_size(replies[0]->element[0]);
    int64_t left = claims_left(op->usage, 0);
    json_t *storage =
        json_pack("{sIsIsIsIsIso}", "used", (json_int_t)sum.bytes, "data", (json_int_t)sum.data,
                  "limit", (json_int_t)claims_cap(), "free", (json_int_t)(left > 0 ? left : 0),
                  "gadgets", (json_int_t)sum.gadgets, "largest", largest);
    value_op_finish(op, NULL, pool_take(op->pool, storage));
}

static void storage_got_gadgets(void *arg, const struct fault *fault, struct gadget_page *page)
{
    struct overview *op = arg;
    op->largest = KEEP(op, page);
    if (fault)
        op_end(op, fault);
    else
        overview_read(op, &op->ids, storage_got_sizes);
}

static void storage_got_ids(void *arg, const struct fault *fault, redisReply **replies)
{
    struct overview *op = arg;
    for (size_t i = 0; !fault && i < replies[0]->elements; i++)
        ARRAY_ADD(op->pool, op->ids, pool_span(op->pool, reply_span(replies[0]->element[i])));
    if (fault)
        op_end(op, fault);
    else
        store_get_gadgets(&op->ids, storage_got_gadgets, op);
}

static void storage_flushed(void *arg, const struct fault *fault, json_t *value)
{
    struct overview *op = arg;
    struct query query = { 0 };
    query_add(&query, "ZREVRANGE " KEY_SIZES_RANKED " 0 %d", op->user, (int64_t)LARGEST_SHOWN - 1);
    store_send(&query, storage_got_ids, op);
}

void store_get_storage(const char *user, value_cb *done, void *arg)
{
    struct overview *op = overview_new(user, done, arg);
    usage_flush(op->usage, storage_flushed, op);
}

static void users_got_sums(void *arg, const struct fault *fault, redisReply **replies)
{
    struct overview *op = arg;
    json_t *user;
    size_t i;
    json_array_foreach (fault ? NULL : json_object_get(op->page, "users"), i, user)
        json_object_set_new(user, "storage",
                            json_integer(reply_size(replies[i]->element[0]).bytes));
    value_op_finish(op, fault, op->page);
}

void store_add_storage(json_t *page, value_cb *done, void *arg)
{
    struct overview *op = value_op_new(sizeof *op, done, arg);
    op->page = pool_share(op->pool, page);
    struct query query = { 0 };
    const json_t *user;
    size_t i;
    json_array_foreach (json_object_get(page, "users"), i, user)
        sizes_add_read(&query, record_string(user, "user"));
    if (query.commands)
        store_send(&query, users_got_sums, op);
    else
        value_op_finish(op, NULL, page);
}
