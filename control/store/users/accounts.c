#include "store/users/accounts.h"

#include <stdlib.h>

#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"

/* A look-up, a listing or, with `edit`, a change. */
struct job {
    OP_HEADER;
    char user[ID_SIZE];
    const char *id;
    bool whole; /* with those that are disconnected */
    account_edit *edit;
    struct account_list list;
};

static void job_add_read(struct job *op, struct query *query)
{
    query_add(query, "HVALS " KEY_USER_ACCOUNTS, op->user);
    if (op->whole)
        query_add(query, "HVALS " KEY_USER_DISCONNECTED, op->user);
}

/* One that is damaged counts as gone, so that the others still work. */
static void job_read(struct job *op, redisReply **replies)
{
    const struct fault *ignored;
    op->list = (struct account_list){
        .pool = op->pool, .all.any = reply_read_all(op->pool, &account_type, replies[0], &ignored)
    };
    if (op->whole)
        op->list.disconnected.any = reply_read_all(op->pool, &account_type, replies[1], &ignored);
    ARRAY_SORT(op->list.all, created);
    ARRAY_SORT(op->list.disconnected, disconnected);
}

static void list_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct job *op = arg;
    if (!fault)
        job_read(op, replies);
    account_list_op_finish(op, fault, &op->list);
}

static void list_start(const char *user, bool whole, account_list_cb *done, void *arg)
{
    struct job *op = account_list_op_new(sizeof *op, done, arg);
    id_copy(op->user, user);
    op->whole = whole;
    struct query query = { 0 };
    job_add_read(op, &query);
    store_send(&query, list_answered, op);
}

void store_list_accounts(const char *user, account_list_cb *done, void *arg)
{
    list_start(user, false, done, arg);
}

void store_list_all_accounts(const char *user, account_list_cb *done, void *arg)
{
    list_start(user, true, done, arg);
}

static void get_listed(void *arg, const struct fault *fault, struct account_list *list)
{
    struct job *op = arg;
    account_op_finish(op, fault, list ? accounts_find(&list->all, op->id) : NULL);
}

static void get_answered(void *arg, const struct fault *fault, struct account *account)
{
    struct job *op = arg;
    if (fault || account)
        account_op_finish(op, fault, account);
    else
        store_list_accounts(op->user, get_listed, op);
}

void store_get_account(const char *user, const char *id, account_cb *done, void *arg)
{
    struct job *op = account_op_new(sizeof *op, done, arg);
    id_copy(op->user, user);
    op->id = pool_text(op->pool, id);
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_USER_ACCOUNTS " %s", user, id);
    store_read(&query, &account_type, account_op_new(sizeof(struct op), get_answered, op));
}

static void edit_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    account_list_op_finish(op, fault, &op->list);
}

static void edit_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct job *op = arg;
    changes_tell_user(op->user, CHANGED_ACCOUNTS);
    transaction_finish(transaction, NULL, NULL);
}

static void edit_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct job *op = arg;
    job_read(op, replies + 1);
    struct array loaded = array_copy(op->pool, &op->list.all.any);
    struct array loaded_gone = array_copy(op->pool, &op->list.disconnected.any);
    struct fault fault;
    if (!op->edit(&op->list, op->op.arg, &fault)) {
        transaction_finish(transaction, &fault, NULL);
        return;
    }
    struct row_writes writes = rows_compare(op->pool, &loaded, &op->list.all.any);
    struct row_writes gone = rows_compare(op->pool, &loaded_gone, &op->list.disconnected.any);
    if (!writes.count && !gone.count && !op->list.entry) {
        transaction_finish(transaction, NULL, NULL);
        return;
    }
    struct query query = { 0 };
    audit_begin_transaction(&query, "u", op->user, op->list.entry);
    rows_add_writes(&query, &writes, KEY_USER_ACCOUNTS, op->user, NULL);
    rows_add_writes(&query, &gone, KEY_USER_DISCONNECTED, op->user, NULL);
    transaction_send(transaction, &query, edit_written);
}

static void edit_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct job *op = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_USER_ACCOUNTS " " KEY_USER_DISCONNECTED, op->user, op->user);
    job_add_read(op, &query);
    transaction_send(transaction, &query, edit_write);
}

void store_edit_accounts(const char *user, account_edit *edit, account_list_cb *done, void *arg)
{
    struct job *op = account_list_op_new(sizeof *op, done, arg);
    id_copy(op->user, user);
    op->whole = true;
    op->edit = edit;
    transaction_run(user, edit_read, edit_finish, op);
}

void store_put_flow(const char *user, const json_t *flow, uint64_t lifetime_ms, value_cb *done,
                    void *arg)
{
    char *text = record_text(flow);
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "RPUSH " KEY_USER_FLOWS " %s", user, text);
    query_add(&query, "LTRIM " KEY_USER_FLOWS " %d -1", user, (int64_t)-FLOWS_KEPT);
    query_add(&query, "PEXPIRE " KEY_USER_FLOWS " %d", user, (int64_t)lifetime_ms);
    store_ask(&query, NULL, done, arg);
    free(text);
}

struct taking {
    char user[ID_SIZE];
    char *state;
    json_t *flow;
    value_cb *done;
    void *arg;
};

static void taking_finish(void *arg, const struct fault *fault, redisReply **replies)
{
    struct taking *taking = arg;
    taking->done(taking->arg, fault, replies && replies[0]->integer ? taking->flow : NULL);
    json_decref(taking->flow);
    free(taking->state);
    free(taking);
}

static void taking_got_flows(void *arg, const struct fault *fault, redisReply **replies)
{
    struct taking *taking = arg;
    for (size_t i = 0; !fault && i < replies[0]->elements; i++) {
        json_t *flow = reply_record(replies[0]->element[i]);
        if (strcmp(record_string(flow, "state"), taking->state) == 0) {
            taking->flow = flow;
            struct query query = { 0 };
            query_add(&query, "LREM " KEY_USER_FLOWS " 1 %b", taking->user,
                      reply_span(replies[0]->element[i]));
            store_send(&query, taking_finish, taking);
            return;
        }
        json_decref(flow);
    }
    taking_finish(taking, fault, NULL);
}

void store_take_flow(const char *user, const char *state, value_cb *done, void *arg)
{
    struct taking *taking = xmalloc(sizeof *taking);
    *taking = (struct taking){ .state = xstrdup(state), .done = done, .arg = arg };
    id_copy(taking->user, user);
    struct query query = { 0 };
    query_add(&query, "LRANGE " KEY_USER_FLOWS " 0 -1", user);
    store_send(&query, taking_got_flows, taking);
}
