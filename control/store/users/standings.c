#include "store/users/standings.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/redis/keys.h"

/* In the hash of suspensions, beside the users' ids. It is random, and new with each change. */
#define SERIAL "serial"

static json_t *suspensions;

static void add_get_groups(struct query *query, const char *name)
{
    char hash[HASH_SIZE];
    id_hash(hash, span_of(name));
    query_add(query, "GET " KEY_GROUPS, hash);
}

static void add_review_now(struct query *query, const char *user)
{
    char unique[EPOCH_SIZE];
    id_generate(unique, sizeof unique);
    query_add(query, "ZADD " KEY_REVIEWS " 0 %s:%s", user, unique);
}

/* A damaged record gives no groups. */
static struct standing *current_groups(struct pool *pool, const redisReply *reply)
{
    const struct fault *ignored;
    struct standing *standing = reply_read(pool, &standing_type, reply, &ignored);
    return standing && standing->expires > clock_now() ? standing : NULL;
}

static void groups_read(void *arg, const struct fault *fault, redisReply **replies)
{
    struct op *op = arg;
    standing_op_finish(op, fault, fault ? NULL : current_groups(op->pool, replies[0]));
}

void store_get_groups(const char *name, standing_cb *done, void *arg)
{
    struct query query = { 0 };
    add_get_groups(&query, name);
    store_send(&query, groups_read, standing_op_new(sizeof(struct op), done, arg));
}

struct setting {
    OP_HEADER;
    const struct standing *standing;
    size_t index; /* of the reply that has the old groups */
};

static void groups_stored(void *arg, const struct fault *fault, redisReply **replies)
{
    struct setting *op = arg;
    struct standing *old = fault ? NULL : current_groups(op->pool, replies[op->index]);
    if (old && old->expires != op->standing->expires) {
        struct query query = { 0 };
        query_add(&query, "ZREM " KEY_REVIEWS " %s:%d", op->standing->user, old->expires);
        store_send(&query, NULL, NULL);
    }
    standing_op_finish(op, fault, old);
}

void store_set_groups(const struct standing *standing, const json_t *entry, standing_cb *done,
                      void *arg)
{
    char hash[HASH_SIZE];
    id_hash(hash, span_of(standing->name));
    struct query query = { 0 };
    query_add(&query, "ZADD " KEY_REVIEWS " %d %s:%d", standing->expires, standing->user,
              standing->expires);
    if (entry)
        add_review_now(&query, standing->user);
    audit_begin_transaction(&query, "n", hash, entry);
    struct setting *op = standing_op_new(sizeof *op, done, arg);
    op->standing = standing;
    op->index = query.commands - 1;
    add_get_groups(&query, standing->name);
    query_add(&query, "SET " KEY_GROUPS, hash);
    query_extend_record(&query, &standing->record);
    store_send(&query, groups_stored, op);
}

static json_t *keep_suspensions(redisReply **replies)
{
    json_decref(suspensions);
    suspensions = reply_hash(replies[0]);
    return NULL;
}

static void suspensions_load(value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGETALL " KEY_SUSPENDED);
    store_ask(&query, keep_suspensions, done, arg);
}

static void refresh_got_serial(void *arg, const struct fault *fault, redisReply **replies)
{

    if (fault || span_is(reply_span(replies[0]), record_string(suspensions, SERIAL)))
        op_end(arg, fault);
    else
        suspensions_load(value_op_finish, arg);
}

void suspensions_refresh(value_cb *done, void *arg)
{
    void *refresh = value_op_new(sizeof(struct op), done, arg);
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_SUSPENDED " " SERIAL);
    store_send(&query, refresh_got_serial, refresh);
}

bool suspensions_include(const char *user)
{
    return json_object_get(suspensions, user) != NULL;
}

static void suspension_stored(void *arg, const struct fault *fault, json_t *value)
{

    if (fault)
        op_end(arg, fault);
    else
        suspensions_load(value_op_finish, arg);
}

void store_set_suspended(const char *user, bool suspended, const json_t *entry, value_cb *done,
                         void *arg)
{
    char serial[EPOCH_SIZE];
    id_generate(serial, sizeof serial);
    struct query query = { 0 };
    if (suspended)
        add_review_now(&query, user);
    audit_begin_transaction(&query, "c", "admin", entry);
    query_add(&query, "HSET " KEY_SUSPENDED " " SERIAL " %s", serial);
    if (suspended)
        query_extend(&query, "%s %d", user, clock_now());
    else
        query_add(&query, "HDEL " KEY_SUSPENDED " %s", user);
    void *refresh = value_op_new(sizeof(struct op), done, arg);
    store_ask(&query, NULL, suspension_stored, refresh);
}

void standings_add_read(struct query *query, const struct standings *standings, bool with_groups)
{
    query_add(query, "HMGET " KEY_SUSPENDED);
    FOR_EACH (standing, *standings)
        query_extend(query, "%s", standing->user);
    FOR_EACH (standing, *standings)
        if (with_groups)
            add_get_groups(query, standing->name);
}

void standings_fill(redisReply **replies, const struct standings *standings, bool with_groups)
{
    for (size_t i = 0; i < standings->count; i++) {
        struct standing *standing = standings->at[i];
        const struct standing *stored =
            with_groups ? current_groups(standing->pool, replies[1 + i]) : NULL;
        standing->groups = stored ? stored->groups : NULL;
        standing->expires = stored ? stored->expires : 0;
        standing->suspended = replies[0]->element[i]->type != REDIS_REPLY_NIL;
    }
}

static json_t *to_review(redisReply **replies)
{
    if (replies[0]->elements < 2)
        return NULL;
    const char *id = reply_span(replies[0]->element[0]).data;
    return json_pack("{ssss%sI}", "id", id, "user", id, strcspn(id, ":"), "due",
                     strtoll(reply_span(replies[0]->element[1]).data, NULL, 10));
}

void store_next_review(value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "ZRANGE " KEY_REVIEWS " 0 0 WITHSCORES");
    store_ask(&query, to_review, done, arg);
}

void store_remove_review(const char *id, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "ZREM " KEY_REVIEWS " %s", id);
    store_ask(&query, NULL, done, arg);
}
