#include "store/users/readers.h"

#include <stdlib.h>

#include "store/admin/audit.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"
#include "store/users/resources.h"

static json_t *to_names(redisReply **replies)
{
    json_t *record = reply_record(replies[0]);
    json_t *names = record ? json_incref(json_object_get(record, "names")) : json_array();
    json_decref(record);
    return names;
}

static void add_read(struct query *query, const struct resource_store *resource)
{
    query_add(query, "HGET " KEY_USER_READERS " %s", resource->user, resource->hash);
}

void store_get_readers(const struct scope *scope, value_cb *done, void *arg)
{
    struct resource_store resource = resource_of(scope);
    struct query query = { 0 };
    add_read(&query, &resource);
    store_ask(&query, to_names, done, arg);
}

struct naming {
    struct resource_store resource;
    json_t *record, *entry, *old;
    value_cb *done;
    void *arg;
};

static void naming_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct naming *naming = arg;
    naming->done(naming->arg, fault, naming->old);
    json_decref(naming->record);
    json_decref(naming->entry);
    json_decref(naming->old);
    free(naming);
}

static void naming_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    transaction_finish(transaction, NULL, NULL);
}

static void naming_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct naming *naming = arg;
    const struct resource_store *resource = &naming->resource;
    json_decref(naming->old);
    naming->old = to_names(replies + 1);
    bool keeps = json_array_size(json_object_get(naming->record, "names"));
    if (keeps && !json_array_size(naming->old) && replies[2]->integer >= READER_LISTS_MAX) {
        transaction_finish(transaction,
                           FAULT(FAULT_LIMIT, "A user can name readers for at most %d resources.",
                                 READER_LISTS_MAX),
                           NULL);
        return;
    }
    struct query query = { 0 };
    char *text = record_text(naming->record);
    audit_begin_transaction(&query, "u", resource->user, naming->entry);
    query_add(&query, keeps ? "HSET " KEY_USER_READERS " %s %s" : "HDEL " KEY_USER_READERS " %s",
              resource->user, resource->hash, text);
    free(text);
    transaction_send(transaction, &query, naming_written);
}

static void naming_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct naming *naming = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_USER_READERS, naming->resource.user);
    add_read(&query, &naming->resource);
    query_add(&query, "HLEN " KEY_USER_READERS, naming->resource.user);
    transaction_send(transaction, &query, naming_write);
}

void store_set_readers(const struct scope *scope, const json_t *names, const json_t *entry,
                       value_cb *done, void *arg)
{
    struct naming *naming = xmalloc(sizeof *naming);
    *naming = (struct naming){ .resource = resource_of(scope),
                               .record = json_pack("{so}", "names", json_deep_copy(names)),
                               .entry = json_deep_copy(entry),
                               .done = done,
                               .arg = arg };
    transaction_run(naming->resource.user, naming_read, naming_finish, naming);
}
