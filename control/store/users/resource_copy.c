/* Taking a gatekeeper's store (resources.h) to another user. */
#include "op/op.h"
#include "rpc/json.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"
#include "store/redis/trail.h"
#include "store/users/resources.h"

enum { KEYS_AT_ONCE = 32 };

static json_t *to_unused(redisReply **replies)
{
    return json_boolean(!replies[0]->integer && !replies[1]->integer);
}

void resource_is_unused(const struct resource_store *resource, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "EXISTS " KEY_STORE_DATA, resource->user, resource->hash);
    query_add(&query, "HEXISTS " KEY_USER_READERS " %s", resource->user, resource->hash);
    store_ask(&query, to_unused, done, arg);
}

struct copying {
    OP_HEADER;
    struct resource_store from, to;
    json_t *keys; /* of the page in hand */
    int64_t sizes[KEYS_AT_ONCE];
};

static value_cb copy_got_keys;

static void copy_next(void *arg, const struct fault *fault, json_t *value)
{
    struct copying *op = arg;
    struct span last = value_span(json_array_get(op->keys, json_array_size(op->keys) - 1));
    if (fault)
        op_end(op, fault);
    else
        resource_list(&op->from, SPAN(""), last.len ? last : SPAN(""), KEYS_AT_ONCE, copy_got_keys,
                      op);
}

static void copy_written(void *arg, const struct fault *fault, redisReply **replies)
{
    struct copying *op = arg;
    int64_t growth = 0;
    if (fault) {
        op_end(op, fault);
        return;
    }
    for (size_t i = 0; i < json_array_size(op->keys); i++)
        growth += replies[2 * i]->integer * op->sizes[i];
    struct query query = { 0 };
    query_add(&query, "INCRBY " KEY_USER_STORE_USED " %d", op->to.user, growth);
    store_ask(&query, NULL, copy_next, op);
}

static void copy_got_values(void *arg, const struct fault *fault, redisReply **replies)
{
    struct copying *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    struct query query = { 0 };
    query_begin_transaction(&query);
    for (size_t i = 0; i < replies[0]->elements; i++) {
        struct span key = value_span(json_array_get(op->keys, i)),
                    value = reply_span(replies[0]->element[i]);
        bool gone = replies[0]->element[i]->type != REDIS_REPLY_STRING;
        op->sizes[i] = gone ? 0 : (int64_t)(key.len + value.len) + RESOURCE_KEY_OVERHEAD;
        /* One that has been deleted meanwhile keeps its two places among the replies. */
        if (gone) {
            query_add(&query, "HDEL " KEY_STORE_DATA " %b", op->to.user, op->to.hash, key);
            query_add(&query, "ZREM " KEY_STORE_INDEX " %b", op->to.user, op->to.hash, key);
            continue;
        }
        query_add(&query, "HSETNX " KEY_STORE_DATA " %b %b", op->to.user, op->to.hash, key, value);
        query_add(&query, "ZADD " KEY_STORE_INDEX " 0 %b", op->to.user, op->to.hash, key);
    }
    trail_add(&query, "u", op->to.user, "store", "copy", SPAN(""));
    store_send(&query, copy_written, op);
}

static void copy_got_keys(void *arg, const struct fault *fault, json_t *keys)
{
    struct copying *op = arg;
    if (!json_array_size(keys)) {
        op_end(op, fault);
        return;
    }
    json_array_clear(op->keys);
    json_array_extend(op->keys, keys);
    struct query query = { 0 };
    query_add(&query, "HMGET " KEY_STORE_DATA, op->from.user, op->from.hash);
    for (size_t i = 0; i < json_array_size(keys); i++)
        query_extend(&query, "%b", value_span(json_array_get(keys, i)));
    store_send(&query, copy_got_values, op);
}

void resource_copy(const struct resource_store *from, const struct resource_store *to,
                   value_cb *done, void *arg)
{
    struct copying *op = value_op_new(sizeof *op, done, arg);
    op->from = *from;
    op->to = *to;
    op->keys = pool_take(op->pool, json_array());
    copy_next(op, NULL, NULL);
}
