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
    query_add(query, "ZADD " KEY_REVIEWS " %d %s:%s", clock_now(), user, unique);
}

static json_t *current_groups(const redisReply *reply)
{
    json_t *record = reply_record(reply);
    if (record_integer(record, "expires") > clock_now())
        return record;
    json_decref(record);
    return NULL;
}

static json_t *to_groups(redisReply **replies)
{
    return current_groups(replies[0]);
}

void store_get_groups(const char *name, value_cb *done, void *arg)
{
    struct query query = { 0 };
    add_get_groups(&query, name);
    store_ask(&query, to_groups, done, arg);
}

struct setting {
    char user[ID_SIZE];
    int64_t expires;
    size_t index; /* of the reply that has the old groups */
    value_cb *done;
    void *arg;
};

static void groups_stored(void *arg, const struct fault *fault, redisReply **replies)
{
    struct setting *setting = arg;
    json_t *old = fault ? NULL : current_groups(replies[setting->index]);
    if (old && record_integer(old, "expires") != setting->expires) {
        struct query query = { 0 };
        query_add(&query, "ZREM " KEY_REVIEWS " %s:%d", setting->user,
                  record_integer(old, "expires"));
        store_send(&query, NULL, NULL);
    }
    setting->done(setting->arg, fault, old);
    json_decref(old);
    free(setting);
}

void store_set_groups(const struct user *user, const json_t *groups, const json_t *entry,
                      value_cb *done, void *arg)
{
    const char *id = user->id, *name = user->name;
    int64_t expires = record_integer(groups, "expires");
    char hash[HASH_SIZE], *text = record_text(groups);
    id_hash(hash, span_of(name));
    struct query query = { 0 };
    query_add(&query, "ZADD " KEY_REVIEWS " %d %s:%d", expires, id, expires);
    if (entry)
        add_review_now(&query, id);
    audit_begin_transaction(&query, "n", hash, entry);
    struct setting *setting = xmalloc(sizeof *setting);
    *setting = (struct setting){ "", expires, query.commands - 1, done, arg };
    id_copy(setting->user, id);
    add_get_groups(&query, name);
    query_add(&query, "SET " KEY_GROUPS " %s", hash, text);
    query_add(&query, "PEXPIREAT " KEY_GROUPS " %d", hash, expires);
    store_send(&query, groups_stored, setting);
    free(text);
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

struct refresh {
    value_cb *done;
    void *arg;
};

static void refresh_got_serial(void *arg, const struct fault *fault, redisReply **replies)
{
    struct refresh refresh = *(struct refresh *)arg;
    free(arg);
    if (fault || span_is(reply_span(replies[0]), record_string(suspensions, SERIAL)))
        refresh.done(refresh.arg, fault, NULL);
    else
        suspensions_load(refresh.done, refresh.arg);
}

void suspensions_refresh(value_cb *done, void *arg)
{
    struct refresh *refresh = xmalloc(sizeof *refresh);
    *refresh = (struct refresh){ done, arg };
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
    struct refresh refresh = *(struct refresh *)arg;
    free(arg);
    if (fault)
        refresh.done(refresh.arg, fault, NULL);
    else
        suspensions_load(refresh.done, refresh.arg);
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
    struct refresh *refresh = xmalloc(sizeof *refresh);
    *refresh = (struct refresh){ done, arg };
    store_ask(&query, NULL, suspension_stored, refresh);
}

void standings_add_read(struct query *query, json_t *users, bool with_groups)
{
    const char *id;
    const json_t *name;
    query_add(query, "HMGET " KEY_SUSPENDED);
    json_object_foreach (users, id, name)
        query_extend(query, "%s", id);
    json_object_foreach (with_groups ? users : NULL, id, name)
        add_get_groups(query, json_string_value(name));
}

json_t *standings_from(redisReply **replies, json_t *users, bool with_groups)
{
    json_t *standings = json_object();
    size_t i = 0;
    const char *id;
    const json_t *name;
    json_object_foreach (users, id, name) {
        json_t *standing = with_groups ? current_groups(replies[1 + i]) : NULL;
        if (!standing)
            standing = json_object();
        if (replies[0]->element[i++]->type != REDIS_REPLY_NIL)
            json_object_set_new(standing, "suspended", json_true());
        json_object_set_new(standings, id, standing);
    }
    return standings;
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
