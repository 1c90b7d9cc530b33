#include "store/users/users.h"

#include <stdio.h>

#include "loop/clock.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"

enum { FORGOTTEN_AT_ONCE = 32 };

/* A link that Redis does not expire has a name of its own, or an earlier version would take it for
 * ever. */
static const char *const kind_names[] = {
    [LOGIN_LINK] = "login:link", [LOGIN_SESSION] = "session"
};
static const char *const first_names[] = { [LOGIN_LINK] = "login", [LOGIN_SESSION] = "session" };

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

static void forget_logins(void *arg, const struct fault *fault, redisReply **replies)
{
    struct query query = { 0 };
    for (size_t i = 0; !fault && i < replies[0]->elements; i++) {
        struct span key = reply_span(replies[0]->element[i]);
        query_add(&query, "DEL %P%b", key);
        query_add(&query, "ZREM " KEY_LOGINS " %b", key);
    }
    if (query.commands)
        store_send(&query, NULL, NULL);
}

/*
 * Redis is given no expiry time, since one jump of its clock would sign everybody out for good.
 * Instead each new login clears away a few that have surely expired.
 */
void store_put_login(enum login_kind kind, struct span secret, const struct login *login,
                     value_cb *done, void *arg)
{
    char hash[HASH_SIZE];
    id_hash(hash, secret);
    store_make_room();
    struct query query = { 0 };
    query_add(&query, "ZRANGEBYSCORE " KEY_LOGINS " -inf %d LIMIT 0 %d", clock_sure(),
              (int64_t)FORGOTTEN_AT_ONCE);
    store_send(&query, forget_logins, NULL);
    if (login->expires)
        query_add(&query, "ZADD " KEY_LOGINS " %d %s:{%s}", login->expires, kind_names[kind], hash);
    query_add(&query, "SET " KEY_CREDENTIAL, kind_names[kind], hash);
    query_extend_record(&query, &login->record);
    store_ask(&query, NULL, done, arg);
}

struct login_search {
    OP_HEADER;
    enum login_kind kind;
    char hash[HASH_SIZE];
    bool takes;
    struct login *login;
};

static void add_for_login(struct query *query, const char *command, const struct login_search *op)
{
    query_add(query, command);
    query_extend(query, KEY_CREDENTIAL " " KEY_CREDENTIAL, kind_names[op->kind], op->hash,
                 first_names[op->kind], op->hash);
}

static void login_taken(void *arg, const struct fault *fault, redisReply **replies)
{
    struct login_search *op = arg;
    login_op_finish(op, fault, !fault && replies[0]->integer ? op->login : NULL);
}

/* A link that is refused stays, for the clock may be wrong. Signing out ends a session anyway. */
static void login_found(void *arg, const struct fault *fault, redisReply **replies)
{
    struct login_search *op = arg;
    redisReply **found = fault ? NULL : replies[0]->element;
    op->login =
        fault ? NULL : reply_read(op->pool, &login_type, found[!reply_span(found[0]).len], &fault);
    bool valid = op->login && (!op->login->expires || op->login->expires > clock_latest());
    if (!op->takes || fault || (!valid && op->kind == LOGIN_LINK)) {
        login_op_finish(op, fault, valid ? op->login : NULL);
        return;
    }
    struct query query = { 0 };
    add_for_login(&query, "DEL", op);
    store_send(&query, login_taken, op);
}

static void login_find(enum login_kind kind, const char *hash, bool takes, login_cb *done,
                       void *arg)
{
    struct login_search *op = login_op_new(sizeof *op, done, arg);
    op->kind = kind;
    op->takes = takes;
    (void)snprintf(op->hash, sizeof op->hash, "%s", hash);
    struct query query = { 0 };
    add_for_login(&query, "MGET", op);
    store_send(&query, login_found, op);
}

void store_get_session(const char *hash, login_cb *done, void *arg)
{
    login_find(LOGIN_SESSION, hash, false, done, arg);
}

void store_take_login(enum login_kind kind, struct span secret, login_cb *done, void *arg)
{
    char hash[HASH_SIZE];
    id_hash(hash, secret);
    login_find(kind, hash, true, done, arg);
}
