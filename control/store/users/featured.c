#include "store/users/featured.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"

struct change {
    json_t *row, *entry;
    bool featured;
    value_cb *done;
    void *arg;
};

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct change *change = arg;
    change->done(change->arg, fault, NULL);
    json_decref(change->row);
    json_decref(change->entry);
    free(change);
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    changes_tell(TAG_EVERYONE, CHANGED_BLUEPRINTS);
    transaction_finish(transaction, NULL, NULL);
}

static void change_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    if (change->featured == (replies[1]->integer != 0)) {
        transaction_finish(transaction, NULL, NULL);
        return;
    }
    if (change->featured && replies[2]->integer >= FEATURED_MAX) {
        transaction_finish(
            transaction, FAULT(FAULT_LIMIT, "At most %d blueprints can be featured.", FEATURED_MAX),
            NULL);
        return;
    }
    char *text = record_text(change->row);
    struct query query = { 0 };
    audit_begin_transaction(&query, "c", "admin", change->entry);
    query_add(&query, change->featured ? "HSET " KEY_FEATURED " %s %s" : "HDEL " KEY_FEATURED " %s",
              record_string(change->row, "id"), text);
    free(text);
    transaction_send(transaction, &query, change_written);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_FEATURED);
    query_add(&query, "HEXISTS " KEY_FEATURED " %s", record_string(change->row, "id"));
    query_add(&query, "HLEN " KEY_FEATURED);
    transaction_send(transaction, &query, change_write);
}

void store_set_featured(const json_t *record, bool featured, json_t *entry, value_cb *done,
                        void *arg)
{
    struct change *change = xmalloc(sizeof *change);
    json_t *row = json_pack("{sOsO*sI}", "id", json_object_get(record, "id"), "owner",
                            json_object_get(record, "owner"), "since", (json_int_t)clock_now());
    *change = (struct change){ row, json_incref(entry), featured, done, arg };
    transaction_run(NULL, change_read, change_finish, change);
}

struct listing {
    json_t *rows;
    value_cb *done;
    void *arg;
};

static void listing_finish(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    json_t *records = json_array(), *row;
    struct query gone = { 0 };
    for (size_t i = 0; !fault && (row = json_array_get(listing->rows, i)); i++) {
        json_t *record =
            json_object_get(row, "owner") ? reply_record(*replies++) : json_incref(row);
        if (record)
            json_array_append_new(records, record);
        else
            query_add(&gone, "HDEL " KEY_FEATURED " %s", record_string(row, "id"));
    }
    if (gone.commands)
        store_send(&gone, NULL, NULL);
    listing->done(listing->arg, fault, fault ? NULL : records);
    json_decref(records);
    json_decref(listing->rows);
    free(listing);
}

static void listing_got_rows(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    listing->rows = fault ? NULL : reply_sorted_records(replies[0], "since", false);
    struct query query = { 0 };
    size_t i;
    const json_t *row;
    json_array_foreach (listing->rows, i, row)
        if (json_object_get(row, "owner"))
            query_add(&query, "HGET " KEY_USER_BLUEPRINTS " %s", record_string(row, "owner"),
                      record_string(row, "id"));
    if (query.commands)
        store_send(&query, listing_finish, listing);
    else
        listing_finish(listing, fault, replies);
}

void store_list_featured(value_cb *done, void *arg)
{
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){ NULL, done, arg };
    struct query query = { 0 };
    query_add(&query, "HVALS " KEY_FEATURED);
    store_send(&query, listing_got_rows, listing);
}
