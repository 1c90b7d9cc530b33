#include "store/users/users.h"

#include "store/redis/keys.h"
#include "store/redis/store.h"

static const char *const kind_names[] = { [LOGIN_LINK] = "login", [LOGIN_SESSION] = "session" };

struct user_search {
    OP_HEADER;
    struct user user;
    char hash[HASH_SIZE];
    char proposed[ID_SIZE];
};

static void user_found(void *arg, const struct fault *fault, redisReply **replies)
{
    struct user_search *op = arg;
    const char *id = fault ? "" : reply_span(replies[*op->proposed ? 3 : 0]).data;
    struct query query = { 0 };
    if (!fault && !*id && !*op->proposed) {
        id_generate(op->proposed, sizeof op->proposed);
        query_add(&query, "ZADD " KEY_USERS " 0 %s", op->user.name);
        query_add(&query, "HSET " KEY_USER " name %s", op->proposed, op->user.name);
        query_add(&query, "SETNX " KEY_NAME " %s", op->hash, op->proposed);
        query_add(&query, "GET " KEY_NAME, op->hash);
        store_send(&query, user_found, op);
        return;
    }
    if (!fault && *op->proposed && strcmp(id, op->proposed) != 0) {
        query_add(&query, "DEL " KEY_USER, op->proposed);
        store_send(&query, NULL, NULL);
    }
    op->user.id = pool_text(op->pool, id);
    user_op_finish(op, fault, &op->user);
}

void store_find_user(const char *name, user_cb *done, void *arg)
{
    struct user_search *op = user_op_new(sizeof *op, done, arg);
    op->user = (struct user){ .pool = op->pool, .name = pool_text(op->pool, name) };
    id_hash(op->hash, span_of(name));
    struct query query = { 0 };
    query_add(&query, "GET " KEY_NAME, op->hash);
    store_send(&query, user_found, op);
}

void store_put_login(enum login_kind kind, struct span secret, const struct login *login,
                     uint64_t lifetime_ms, value_cb *done, void *arg)
{
    char hash[HASH_SIZE];
    id_hash(hash, secret);
    struct query query = { 0 };
    query_add(&query, "SET " KEY_CREDENTIAL, kind_names[kind], hash);
    query_extend_record(&query, &login->record);
    if (lifetime_ms)
        query_extend(&query, "PX %d", (int64_t)lifetime_ms);
    store_ask(&query, NULL, done, arg);
}

void store_get_session(const char *hash, login_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "GET " KEY_CREDENTIAL, kind_names[LOGIN_SESSION], hash);
    store_read(&query, &login_type, login_op_new(sizeof(struct op), done, arg));
}

void store_take_login(enum login_kind kind, struct span secret, login_cb *done, void *arg)
{
    char hash[HASH_SIZE];
    id_hash(hash, secret);
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "GET " KEY_CREDENTIAL, kind_names[kind], hash);
    query_add(&query, "DEL " KEY_CREDENTIAL, kind_names[kind], hash);
    store_read(&query, &login_type, login_op_new(sizeof(struct op), done, arg));
}
