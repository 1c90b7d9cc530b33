#include "store/users/keyring.h"

#include <stdlib.h>

#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/store.h"
#include "store/redis/transaction.h"

/* A load or, with `edit`, a change. */
struct job {
    OP_HEADER;
    const char *user;
    keyring_edit *edit;
    struct keyring keyring;
};

static struct job *job_new(const char *user, keyring_edit *edit, keyring_cb *done, void *arg)
{
    struct job *op = keyring_op_new(sizeof *op, done, arg);
    op->user = pool_text(op->pool, user);
    op->edit = edit;
    return op;
}

static void add_read(struct query *query, const char *user)
{
    query_add(query, "HVALS " KEY_USER_KEYRING, user, "agents");
    query_add(query, "HVALS " KEY_USER_KEYRING, user, "tokens");
}

/* Rows that are damaged are left out, so that the other tokens can still be revoked. */
static void job_read(struct job *op, redisReply **replies)
{
    const struct fault *ignored;
    op->keyring = (struct keyring){
        .pool = op->pool,
        .agents.any = reply_read_all(op->pool, &agent_type, replies[0], &ignored),
        .entries = pool_take(op->pool, json_array()),
    };
    op->keyring.tokens.any = reply_read_all(op->pool, &token_type, replies[1], &ignored);
    ARRAY_SORT(op->keyring.agents, created);
    ARRAY_SORT(op->keyring.tokens, created);
}

static void load_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct job *op = arg;
    if (!fault)
        job_read(op, replies);
    keyring_op_finish(op, fault, &op->keyring);
}

void keyring_load(const char *user, keyring_cb *done, void *arg)
{
    struct query query = { 0 };
    add_read(&query, user);
    store_send(&query, load_answered, job_new(user, NULL, done, arg));
}

void keyring_get_token(const char *user, const char *id, token_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_USER_KEYRING " %s", user, "tokens", id);
    store_read(&query, &token_type, token_op_new(sizeof(struct op), done, arg));
}

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    keyring_op_finish(op, fault, &op->keyring);
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct job *op = arg;
    changes_tell_user(op->user, CHANGED_AGENTS | CHANGED_REQUESTS);
    transaction_finish(transaction, NULL, NULL);
}

static void change_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct job *op = arg;
    job_read(op, replies + 1);
    struct keyring *keyring = &op->keyring;
    struct array old_agents = array_copy(op->pool, &keyring->agents.any);
    struct array old_tokens = array_copy(op->pool, &keyring->tokens.any);
    struct fault fault;
    if (!op->edit(keyring, op->op.arg, &fault)) {
        transaction_finish(transaction, &fault, NULL);
        return;
    }
    struct row_writes agents = rows_compare(op->pool, &old_agents, &keyring->agents.any);
    struct row_writes tokens = rows_compare(op->pool, &old_tokens, &keyring->tokens.any);
    if (!agents.count && !tokens.count) {
        transaction_finish(transaction, NULL, NULL);
        return;
    }
    struct query query = { 0 };
    audit_begin_transaction(&query, "u", op->user, keyring->entries);
    rows_add_writes(&query, &agents, KEY_USER_KEYRING, op->user, "agents");
    rows_add_writes(&query, &tokens, KEY_USER_KEYRING, op->user, "tokens");
    transaction_send(transaction, &query, change_written);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct job *op = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_USER_KEYRING " " KEY_USER_KEYRING, op->user, "agents", op->user,
              "tokens");
    add_read(&query, op->user);
    transaction_send(transaction, &query, change_write);
}

void keyring_change(const char *user, keyring_edit *edit, keyring_cb *done, void *arg)
{
    transaction_run(user, change_read, change_finish, job_new(user, edit, done, arg));
}
