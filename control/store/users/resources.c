#include "store/users/resources.h"

#include <stdlib.h>

#include "store/redis/keys.h"
#include "store/redis/room.h"
#include "store/redis/trail.h"
#include "store/redis/transaction.h"

enum { SERIALS_KEPT_SECONDS = 30 * 24 * 3600 };

struct resource_store resource_of(const struct scope *scope)
{
    struct resource_store resource;
    char *name = xasprintf("%s %s", scope->gatekeeper, scope->resource->url);
    id_copy(resource.user, scope->user);
    id_hash(resource.hash, span_of(name));
    free(name);
    return resource;
}

static json_t *to_value(redisReply **replies)
{
    const redisReply *reply = replies[0];
    return reply->type == REDIS_REPLY_STRING ? json_stringn_nocheck(reply->str, reply->len) : NULL;
}

void resource_get(const struct resource_store *resource, struct span key, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_STORE_DATA " %b", resource->user, resource->hash, key);
    store_ask(&query, to_value, done, arg);
}

void resource_list(const struct resource_store *resource, struct span prefix, struct span after,
                   size_t limit, value_cb *done, void *arg)
{
    bool later = span_compare(after, prefix) >= 0;
    struct query query = { 0 };
    /* Keys are UTF-8, which has no byte 0xff. */
    query_add(&query, "ZRANGEBYLEX " KEY_STORE_INDEX " %s%b (%b\xff LIMIT 0 %d", resource->user,
              resource->hash, later ? "(" : "[", later ? after : prefix, prefix, (int64_t)limit);
    store_ask(&query, replies_strings, done, arg);
}

static void add_trail(struct query *query, const struct resource_store *resource, struct span key,
                      struct span value, bool deletes)
{
    struct buf change = { 0 }, place = { 0 };
    buf_put_item(&change, key);
    buf_put_item(&change, value);
    buf_put_u32(&change, deletes);
    buf_printf(&place, "store:%s", resource->hash);
    trail_add(query, "u", resource->user, buf_cstring(&place), "data", buf_span(&change));
    buf_free(&change);
    buf_free(&place);
}

struct write {
    struct resource_store resource;
    char binding[ID_SIZE];
    int64_t index, serial;
    struct buf key, value;
    bool deletes;
    value_cb *done;
    void *arg;
};

static void write_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct write *write = arg;
    write->done(write->arg, fault, NULL);
    buf_free(&write->key);
    buf_free(&write->value);
    free(write);
}

static int64_t number_in(const redisReply *reply)
{
    return strtoll(reply_span(reply).data, NULL, 10);
}

static void write_decide(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct write *write = arg;
    const char *user = write->resource.user, *hash = write->resource.hash;
    struct span key = buf_span(&write->key);
    int64_t entry = (int64_t)key.len + RESOURCE_KEY_OVERHEAD;
    int64_t before = replies[3]->integer ? entry + replies[4]->integer : 0;
    int64_t growth = (write->deletes ? 0 : entry + (int64_t)write->value.len) - before;
    if (number_in(replies[2]) >= write->serial) {
        transaction_finish(transaction, NULL, NULL);
        return;
    }
    if (growth > 0 && number_in(replies[1]) + growth > RESOURCE_QUOTA) {
        transaction_finish(transaction,
                           FAULT(FAULT_LIMIT, "The user's stores are full: their quota is %d MiB.",
                                 RESOURCE_QUOTA >> 20),
                           NULL);
        return;
    }
    const char *refusal = growth > 0 ? room_take((uint64_t)growth) : NULL;
    if (refusal) {
        transaction_finish(transaction, FAULT(FAULT_LIMIT, "%s", refusal), NULL);
        return;
    }
    struct query query = { 0 };
    query_begin_transaction(&query);
    if (write->deletes) {
        query_add(&query, "HDEL " KEY_STORE_DATA " %b", user, hash, key);
        query_add(&query, "ZREM " KEY_STORE_INDEX " %b", user, hash, key);
    } else {
        query_add(&query, "HSET " KEY_STORE_DATA " %b %b", user, hash, key,
                  buf_span(&write->value));
        query_add(&query, "ZADD " KEY_STORE_INDEX " 0 %b", user, hash, key);
    }
    add_trail(&query, &write->resource, key, buf_span(&write->value), write->deletes);
    query_add(&query, "INCRBY " KEY_USER_STORE_USED " %d", user, growth);
    query_add(&query, "HSET " KEY_STORE_SERIALS " %d %d", user, write->binding, write->index,
              write->serial);
    query_add(&query, "EXPIRE " KEY_STORE_SERIALS " %d", user, write->binding,
              (int64_t)SERIALS_KEPT_SECONDS);
    transaction_send(transaction, &query, transaction_written);
}

/* Every write touches the count of bytes, so watching that is enough. */
static void write_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct write *write = arg;
    const char *user = write->resource.user, *hash = write->resource.hash;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_USER_STORE_USED, user);
    query_add(&query, "GET " KEY_USER_STORE_USED, user);
    query_add(&query, "HGET " KEY_STORE_SERIALS " %d", user, write->binding, write->index);
    query_add(&query, "HEXISTS " KEY_STORE_DATA " %b", user, hash, buf_span(&write->key));
    query_add(&query, "HSTRLEN " KEY_STORE_DATA " %b", user, hash, buf_span(&write->key));
    transaction_send(transaction, &query, write_decide);
}

void resource_write(const struct resource_store *resource, const struct write_id *id,
                    struct span key, const struct span *value, value_cb *done, void *arg)
{
    struct write *write = xmalloc(sizeof *write);
    *write = (struct write){ .resource = *resource,
                             .index = (int64_t)id->index,
                             .serial = id->serial,
                             .deletes = !value,
                             .done = done,
                             .arg = arg };
    id_copy(write->binding, id->binding);
    buf_put_span(&write->key, key);
    if (value)
        buf_put_span(&write->value, *value);
    transaction_run(write->resource.user, write_read, write_finish, write);
}
