#include "store/users/keyring.h"

#include <stdlib.h>

#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"

static const char *const tables[] = { "agents", "tokens" };

static void add_read(struct query *query, const char *user)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        query_add(query, "HVALS " KEY_USER_KEYRING, user, tables[i]);
}

static json_t *to_keyring(redisReply **replies)
{
    json_t *keyring = json_object();
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        json_t *rows = reply_sorted_records(replies[i], "created", false), *table = json_object();
        for (size_t j = 0; j < json_array_size(rows); j++)
            json_object_set(table, record_string(json_array_get(rows, j), "id"),
                            json_array_get(rows, j));
        json_object_set_new(keyring, tables[i], table);
        json_decref(rows);
    }
    return keyring;
}

void keyring_load(const char *user, value_cb *done, void *arg)
{
    struct query query = { 0 };
    add_read(&query, user);
    store_ask(&query, to_keyring, done, arg);
}

void keyring_get_token(const char *user, const char *id, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_USER_KEYRING " %s", user, "tokens", id);
    store_ask(&query, replies_record, done, arg);
}

struct change {
    char user[ID_SIZE];
    keyring_edit *edit;
    json_t *input, *result;
    value_cb *done;
    void *arg;
};

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct change *change = arg;
    change->done(change->arg, fault, fault ? NULL : change->result);
    json_decref(change->input);
    json_decref(change->result);
    free(change);
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    changes_tell_user(change->user, CHANGED_AGENTS | CHANGED_REQUESTS);
    transaction_finish(transaction, NULL, NULL);
}

static void add_differences(struct query *query, const char *user, const char *table,
                            json_t *before, json_t *after)
{
    const char *id;
    json_t *row;
    json_object_foreach (before, id, row)
        if (!json_object_get(after, id))
            query_add(query, "HDEL " KEY_USER_KEYRING " %s", user, table, id);
    json_object_foreach (after, id, row) {
        if (json_equal(row, json_object_get(before, id)))
            continue;
        char *text = record_text(row);
        query_add(query, "HSET " KEY_USER_KEYRING " %s %s", user, table, id, text);
        free(text);
    }
}

static void change_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *change = arg;
    json_t *before = to_keyring(replies + 1), *after = json_deep_copy(before);
    json_t *entries = json_array();
    struct fault fault;
    json_decref(change->result);
    change->result = change->edit(after, change->input, entries, &fault);
    if (change->result && !json_equal(before, after)) {
        struct query query = { 0 };
        audit_begin_transaction(&query, "u", change->user, entries);
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            add_differences(&query, change->user, tables[i], json_object_get(before, tables[i]),
                            json_object_get(after, tables[i]));
        transaction_send(transaction, &query, change_written);
    } else {
        transaction_finish(transaction, change->result ? NULL : &fault, NULL);
    }
    json_decref(before);
    json_decref(after);
    json_decref(entries);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        query_extend(&query, KEY_USER_KEYRING, change->user, tables[i]);
    add_read(&query, change->user);
    transaction_send(transaction, &query, change_write);
}

void keyring_change(const char *user, keyring_edit *edit, json_t *input, value_cb *done, void *arg)
{
    struct change *change = xmalloc(sizeof *change);
    *change = (struct change){ .edit = edit, .input = input, .done = done, .arg = arg };
    id_copy(change->user, user);
    transaction_run(change_read, change_finish, change);
}

void store_ensure_agent(const json_t *record, value_cb *done, void *arg)
{
    char *text = record_text(record);
    struct query query = { 0 };
    query_add(&query, "SETNX " KEY_META " %s", record_string(record, "id"), text);
    store_ask(&query, NULL, done, arg);
    free(text);
}
