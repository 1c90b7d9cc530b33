#include "store/users/users.h"

#include <stdlib.h>

#include "store/redis/keys.h"

static const char *const kind_names[] = {
    [CREDENTIAL_LOGIN] = "login",
    [CREDENTIAL_SESSION] = "session",
};

struct user_search {
    char *name;
    char hash[HASH_SIZE];
    char proposed[ID_SIZE];
    value_cb *done;
    void *arg;
};

static void user_found(void *arg, const struct fault *fault, redisReply **replies)
{
    struct user_search *search = arg;
    const char *id = fault ? "" : reply_span(replies[*search->proposed ? 3 : 0]).data;
    struct query query = { 0 };
    if (!fault && !*id && !*search->proposed) {
        id_generate(search->proposed, sizeof search->proposed);
        query_add(&query, "ZADD " KEY_USERS " 0 %s", search->name);
        query_add(&query, "HSET " KEY_USER " name %s", search->proposed, search->name);
        query_add(&query, "SETNX " KEY_NAME " %s", search->hash, search->proposed);
        query_add(&query, "GET " KEY_NAME, search->hash);
        store_send(&query, user_found, search);
        return;
    }
    if (!fault && *search->proposed && strcmp(id, search->proposed) != 0) {
        query_add(&query, "DEL " KEY_USER, search->proposed);
        store_send(&query, NULL, NULL);
    }
    json_t *user = fault ? NULL : json_pack("{ssss}", "user", id, "name", search->name);
    search->done(search->arg, fault, user);
    json_decref(user);
    free(search->name);
    free(search);
}

void store_find_user(const char *name, value_cb *done, void *arg)
{
    struct user_search *search = xmalloc(sizeof *search);
    *search = (struct user_search){ .name = xstrdup(name), .done = done, .arg = arg };
    id_hash(search->hash, span_of(name));
    struct query query = { 0 };
    query_add(&query, "GET " KEY_NAME, search->hash);
    store_send(&query, user_found, search);
}

void store_put_credential(enum credential_kind kind, struct span secret, const json_t *record,
                          uint64_t lifetime_ms, value_cb *done, void *arg)
{
    char hash[HASH_SIZE], *text = record_text(record);
    id_hash(hash, secret);
    struct query query = { 0 };
    query_add(&query, "SET " KEY_CREDENTIAL " %s", kind_names[kind], hash, text);
    if (lifetime_ms)
        query_extend(&query, "PX %d", (int64_t)lifetime_ms);
    store_ask(&query, NULL, done, arg);
    free(text);
}

void store_get_credential(enum credential_kind kind, struct span secret, value_cb *done, void *arg)
{
    char hash[HASH_SIZE];
    id_hash(hash, secret);
    struct query query = { 0 };
    query_add(&query, "GET " KEY_CREDENTIAL, kind_names[kind], hash);
    store_ask(&query, replies_record, done, arg);
}

void store_take_credential(enum credential_kind kind, struct span secret, value_cb *done, void *arg)
{
    char hash[HASH_SIZE];
    id_hash(hash, secret);
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "GET " KEY_CREDENTIAL, kind_names[kind], hash);
    query_add(&query, "DEL " KEY_CREDENTIAL, kind_names[kind], hash);
    store_ask(&query, replies_record, done, arg);
}

void store_get_session(const char *hash, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "GET " KEY_CREDENTIAL, kind_names[CREDENTIAL_SESSION], hash);
    store_ask(&query, replies_record, done, arg);
}
