#include "store/users/blueprints.h"

#include <inttypes.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"

/* The field of a version's hash that holds all but its files. No file can have this name. */
#define DETAILS ""

const struct fault fault_no_blueprint = { .code = FAULT_NOT_FOUND,
                                          .message = "There is no such blueprint." };

/* A hash of records, as an object. */
static json_t *reply_records(const redisReply *reply)
{
    json_t *records = json_object();
    for (size_t i = 0; i + 1 < reply->elements; i += 2)
        json_object_set_new(records, reply_span(reply->element[i]).data,
                            reply_record(reply->element[i + 1]));
    return records;
}

struct change {
    OP_HEADER;
    char owner[ID_SIZE], id[ID_SIZE];
    bool is_new;
    json_t *owner_name, *draft, *entry, *record;
    uint64_t quota;
    struct files_change code;
};

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct change *change = arg;
    if (!fault && !change->draft) {
        struct query query = { 0 };
        query_add(&query, "DEL " KEY_BLUEPRINT_OWNER, span_of(change->id));
        store_send(&query, NULL, NULL);
    }
    if (fault)
        files_abandon(&change->code);
    value_op_finish(change, fault, pool_take(change->pool, change->record));
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    changes_tell_user(change->owner, CHANGED_BLUEPRINTS);
    transaction_finish(transaction, NULL, NULL);
}

static void begin_change(struct query *query, const struct change *change)
{
    json_object_set_new(change->entry, "blueprint", json_string(change->id));
    json_object_set(change->entry, "title", json_object_get(change->record, "title"));
    json_object_set(change->entry, "version", json_object_get(change->record, "version"));
    audit_begin_transaction(query, "u", change->owner, change->entry);
}

static void add_removal(struct query *query, const struct change *change)
{
    const json_t *versions = json_object_get(change->record, "versions");
    begin_change(query, change);
    query_add(query, "HDEL " KEY_USER_BLUEPRINTS " %s", change->owner, change->id);
    for (size_t i = 0; i < json_array_size(versions); i++)
        query_add(query, "UNLINK " KEY_BLUEPRINT_VERSION, change->owner, change->id,
                  record_integer(json_array_get(versions, i), "version"));
}

static uint64_t bytes_kept(json_t *records)
{
    uint64_t total = 0;
    const char *id;
    const json_t *record;
    json_object_foreach (records, id, record) {
        const json_t *versions = json_object_get(record, "versions");
        for (size_t i = 0; i < json_array_size(versions); i++)
            total += (uint64_t)record_integer(json_array_get(versions, i), "size");
    }
    return total;
}

/* Makes the draft the latest version in the record, and returns that version's details. */
static char *advance(const struct change *change)
{
    json_t *record = change->record, *details = json_copy(change->draft);
    json_int_t version = record_integer(record, "version") + 1, size = 0;
    json_object_del(details, "files");
    json_object_set_new(details, "version", json_integer(version));
    json_object_set_new(details, "updated", json_integer(clock_now()));
    char *text = record_text(details);
    size += (json_int_t)strlen(text);
    json_object_update_new(record, details);

    const char *name;
    const json_t *field;
    json_object_foreach (change->code.changes, name, field)
        size += (json_int_t)(strlen(name) + json_string_length(field));
    json_t *versions = json_object_get(record, "versions");
    json_array_append_new(versions, json_pack("{sIsI}", "version", version, "size", size));
    if (json_array_size(versions) > BLUEPRINT_VERSIONS_KEPT)
        json_array_remove(versions, 0);
    return text;
}

static void add_version(struct query *query, const struct change *change, const char *details)
{
    int64_t version = record_integer(change->record, "version");
    query_add(query, "SET " KEY_BLUEPRINT_OWNER " %s", span_of(change->id), change->owner);
    begin_change(query, change);
    char *text = record_text(change->record);
    query_add(query, "HSET " KEY_USER_BLUEPRINTS " %s %s", change->owner, change->id, text);
    free(text);
    if (version > BLUEPRINT_VERSIONS_KEPT)
        query_add(query, "UNLINK " KEY_BLUEPRINT_VERSION, change->owner, change->id,
                  version - BLUEPRINT_VERSIONS_KEPT);
    files_add_commit(
        query, &change->code,
        &(struct files_key){ KEY_BLUEPRINT_VERSION, change->owner, change->id, version });
    query_add(query, "HSET " KEY_BLUEPRINT_VERSION " %s %s", change->owner, change->id, version,
              DETAILS, details);
}

static void change_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *change = arg;
    json_t *records = reply_records(replies[1]);
    if (change->is_new)
        json_object_set_new(records, change->id,
                            json_pack("{sssssOsIs[]}", "id", change->id, "owner", change->owner,
                                      "ownerName", change->owner_name, "created",
                                      (json_int_t)clock_now(), "versions"));
    json_decref(change->record);
    change->record = json_incref(json_object_get(records, change->id));
    char *details = change->record && change->draft ? advance(change) : NULL;
    struct query query = { 0 };
    struct fault fault = fault_no_blueprint;
    if (change->is_new && json_object_size(records) > BLUEPRINTS_PER_USER)
        fault_set(&fault, FAULT_LIMIT, "A user is limited to %d blueprints; remove one first.",
                  BLUEPRINTS_PER_USER);
    else if (details && bytes_kept(records) > change->quota)
        fault_set(&fault, FAULT_LIMIT,
                  "A user's blueprints, with their kept versions, are limited to %" PRIu64
                  " bytes (COS_BLUEPRINT_QUOTA).",
                  change->quota);
    else if (details && files_check(&change->code, replies + 2))
        fault = *files_check(&change->code, replies + 2);
    else if (details)
        add_version(&query, change, details);
    else if (change->record)
        add_removal(&query, change);
    free(details);
    json_decref(records);
    if (query.commands)
        transaction_send(transaction, &query, change_written);
    else
        transaction_finish(transaction, &fault, NULL);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_USER_BLUEPRINTS, change->owner);
    query_add(&query, "HGETALL " KEY_USER_BLUEPRINTS, change->owner);
    files_add_check(&query, &change->code);
    transaction_send(transaction, &query, change_write);
}

static void change_staged(void *arg, const struct fault *fault, json_t *value)
{
    struct change *change = arg;
    if (fault)
        change_finish(change, fault, NULL);
    else
        transaction_run(change->owner, change_read, change_finish, change);
}

void store_change_blueprint(const struct blueprint_change *change, value_cb *done, void *arg)
{
    struct change *op = value_op_new(sizeof *op, done, arg);
    op->is_new = !*change->id;
    op->owner_name = pool_take(op->pool, json_string(change->owner_name));
    op->draft = pool_share(op->pool, change->draft);
    op->entry = pool_share(op->pool, change->entry);
    op->quota = change->quota;
    op->code.changes = json_object_get(op->draft, "files");
    op->code.count = json_object_size(op->code.changes);
    id_copy(op->owner, change->owner);
    id_copy(op->id, change->id);
    if (op->is_new)
        id_generate(op->id, sizeof op->id);
    files_stage(op->pool, &op->code, pool_printf(op->pool, "u:%s", op->owner), NULL, change_staged,
                op);
}

struct lookup {
    char *id;
    value_cb *done;
    void *arg;
};

static void lookup_got_owner(void *arg, const struct fault *fault, redisReply **replies)
{
    struct lookup *lookup = arg;
    if (fault || !reply_span(replies[0]).len) {
        lookup->done(lookup->arg, fault, NULL);
    } else {
        struct query query = { 0 };
        query_add(&query, "HGET " KEY_USER_BLUEPRINTS " %s", replies[0]->str, lookup->id);
        store_ask(&query, replies_record, lookup->done, lookup->arg);
    }
    free(lookup->id);
    free(lookup);
}

void store_get_blueprint(struct span id, value_cb *done, void *arg)
{
    struct lookup *lookup = xmalloc(sizeof *lookup);
    *lookup = (struct lookup){ span_dup(id), done, arg };
    struct query query = { 0 };
    query_add(&query, "GET " KEY_BLUEPRINT_OWNER, id);
    store_send(&query, lookup_got_owner, lookup);
}

struct reading {
    OP_HEADER;
    struct files_key key;
    json_t *files;
};

static void reading_finish(void *arg, const struct fault *fault, json_t *version)
{
    struct reading *op = arg;
    json_object_set(version, "files", op->files);
    value_op_finish(op, fault, pool_share(op->pool, version));
}

/* A version never changes, so if its details are still there, none of its files was missed. */
static void reading_got_files(void *arg, const struct fault *fault, json_t *files)
{
    struct reading *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    op->files = pool_share(op->pool, files);
    struct query query = { 0 };
    query_add(&query, "HGET " KEY_BLUEPRINT_VERSION " %s", op->key.first, op->key.second,
              op->key.number, DETAILS);
    store_ask(&query, replies_record, reading_finish, op);
}

static bool is_file(const char *name)
{
    return strcmp(name, DETAILS) != 0;
}

void store_get_blueprint_version(const json_t *record, int64_t version, bool with_files,
                                 value_cb *done, void *arg)
{
    struct reading *op = value_op_new(sizeof *op, done, arg);
    op->key = (struct files_key){ KEY_BLUEPRINT_VERSION,
                                  pool_text(op->pool, record_string(record, "owner")),
                                  pool_text(op->pool, record_string(record, "id")), version };
    if (with_files)
        files_read(&op->key, &(struct file_choice){ .wants = is_file }, reading_got_files, op);
    else
        reading_got_files(op, NULL, pool_take(op->pool, json_object()));
}

static json_t *to_list(redisReply **replies)
{
    return reply_sorted_records(replies[0], "updated", true);
}

void store_list_blueprints(const char *owner, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HVALS " KEY_USER_BLUEPRINTS, owner);
    bulk_ask(&query, SIZE_MAX, to_list, done, arg);
}
