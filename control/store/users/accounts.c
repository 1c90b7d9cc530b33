#include "store/users/accounts.h"

#include <stdlib.h>

#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"

void store_get_account(const char *user, const char *id, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_USER_ACCOUNTS " %s", user, id);
    store_ask(&query, replies_record, done, arg);
}

static json_t *to_accounts(redisReply **replies)
{
    return reply_sorted_records(replies[0], "created", false);
}

void store_list_accounts(const char *user, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HVALS " KEY_USER_ACCOUNTS, user);
    store_ask(&query, to_accounts, done, arg);
}

json_t *accounts_find(json_t *accounts, const char *id)
{
    for (size_t i = 0; i < json_array_size(accounts); i++)
        if (strcmp(record_string(json_array_get(accounts, i), "id"), id) == 0)
            return json_array_get(accounts, i);
    return NULL;
}

struct editing {
    char user[ID_SIZE];
    json_t *record;
    account_edit *edit;
    value_cb *done;
    void *arg;
};

static void editing_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct editing *editing = arg;
    editing->done(editing->arg, fault, fault ? NULL : editing->record);
    json_decref(editing->record);
    free(editing);
}

static void editing_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct editing *editing = arg;
    changes_tell_user(editing->user, CHANGED_ACCOUNTS);
    transaction_finish(transaction, NULL, NULL);
}

static void editing_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct editing *editing = arg;
    json_t *accounts = to_accounts(replies + 1);
    struct account_change change = { 0 };
    editing->edit(editing->arg, accounts, &change);
    json_decref(editing->record);
    editing->record = json_incref(change.record);
    json_decref(accounts);
    if (*change.fault.message || !change.record) {
        transaction_finish(transaction, *change.fault.message ? &change.fault : NULL, NULL);
        json_decref(change.entry);
        return;
    }
    const char *id = record_string(change.record, "id");
    char *text = record_text(change.record);
    struct query query = { 0 };
    audit_begin_transaction(&query, "u", editing->user, change.entry);
    json_decref(change.entry);
    if (change.remove)
        query_add(&query, "HDEL " KEY_USER_ACCOUNTS " %s", editing->user, id);
    else
        query_add(&query, "HSET " KEY_USER_ACCOUNTS " %s %s", editing->user, id, text);
    free(text);
    transaction_send(transaction, &query, editing_written);
}

static void editing_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct editing *editing = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_USER_ACCOUNTS, editing->user);
    query_add(&query, "HVALS " KEY_USER_ACCOUNTS, editing->user);
    transaction_send(transaction, &query, editing_write);
}

void store_edit_accounts(const char *user, account_edit *edit, value_cb *done, void *arg)
{
    struct editing *editing = xmalloc(sizeof *editing);
    *editing = (struct editing){ .edit = edit, .done = done, .arg = arg };
    id_copy(editing->user, user);
    transaction_run(editing_read, editing_finish, editing);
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
