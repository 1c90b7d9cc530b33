#include "store/gadgets/gadgets.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/gadgets/ledger.h"
#include "store/gadgets/shares.h"
#include "store/gadgets/versions.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"
#include "store/storage/lease.h"

/* A member of a list of gadgets: the time of creation, so that they sort by age, then the id. */
enum { HINT_TIME_LEN = 16, HINT_SIZE = HINT_TIME_LEN + ID_SIZE };

const char *list_tag_of_user(char tag[LIST_TAG_SIZE], const char *user)
{
    id_copy(stpcpy(tag, "u:"), user);
    return tag;
}

const char *list_tag_of_group(char tag[LIST_TAG_SIZE], const char *group)
{
    id_hash(stpcpy(tag, "r:"), span_of(group));
    return tag;
}

static void add_list_command(struct query *query, const char *command, const char *tag)
{
    query_add(query, tag ? "%s " KEY_GADGET_LIST : "%s " KEY_ALL_GADGETS, command, tag);
}

static const char *hint_of(char hint[HINT_SIZE], const json_t *record)
{
    (void)snprintf(hint, HINT_SIZE, "%015" PRId64 ":%s", record_integer(record, "created"),
                   record_string(record, "id"));
    return hint;
}

json_t *list_cursor_after(const json_t *record)
{
    char hint[HINT_SIZE];
    return json_string(hint_of(hint, record));
}

void list_add_hint(struct query *query, const char *command, const char *tag, const json_t *record)
{
    char hint[HINT_SIZE];
    hint_of(hint, record);
    add_list_command(query, command, tag);
    query_extend(query, strcmp(command, "ZADD") == 0 ? "0 %s" : "%s", hint);
}

static void add_record(struct query *query, const json_t *record)
{
    char *text = record_text(record);
    query_add(query, "SET " KEY_META " %s", record_string(record, "id"), text);
    free(text);
}

static void add_files(struct query *query, const char *id, json_t *files)
{
    const char *name;
    query_add(query, "HSET " KEY_CODE, id);
    const json_t *file;
    json_object_foreach (files, name, file)
        query_extend(query, "%s %b", name,
                     (struct span){ json_string_value(file), json_string_length(file) });
}

static void begin_change(struct query *query, const json_t *record, json_t *entry)
{
    json_object_set(entry, "title", json_object_get(record, "title"));
    json_object_set(entry, "version", json_object_get(record, "version"));
    audit_begin_transaction(query, "g", record_string(record, "id"), entry);
}

static struct query creation_of(const json_t *record, json_t *files, json_t *entry)
{
    const char *id = record_string(record, "id");
    struct query query = { 0 };
    char tag[LIST_TAG_SIZE];
    list_add_hint(&query, "ZADD", list_tag_of_user(tag, record_string(record, "owner")), record);
    list_add_hint(&query, "ZADD", NULL, record);
    begin_change(&query, record, entry);
    add_record(&query, record);
    add_files(&query, id, files);
    versions_add_next(&query, record, entry, NULL, files, NULL);
    /* The log exists exactly as long as the gadget does, which lets appends use RPUSHX. */
    query_add(&query, "RPUSH " KEY_LOGS " %s", id, "");
    lease_add_creation(&query, id);
    return query;
}

/* A creation, which has its `record` from the start; an update; or, with no members, a deletion. */
struct change {
    char id[ID_SIZE];
    struct gadget_update update;
    json_t *record, *shares;
    bool creates;
    value_cb *done;
    void *arg;
};

static struct change *change_new(const char *id, const struct gadget_update *update, value_cb *done,
                                 void *arg)
{
    struct change *change = xmalloc(sizeof *change);
    *change = (struct change){ .update = *update, .done = done, .arg = arg };
    id_copy(change->id, id);
    json_incref(update->members);
    json_incref(update->entry);
    json_incref(update->files);
    json_incref(update->base_files);
    return change;
}

static void change_announce(const struct change *change)
{
    /* An inbox shows titles, and loses the actions of a gadget that is deleted. */
    bool in_inbox = !change->update.files || json_object_get(change->update.members, "title");
    shares_tell_lists(change->record, change->shares,
                      CHANGED_GADGETS | (in_inbox ? CHANGED_ACTIONS : 0));
    if (!change->creates)
        changes_tell_gadget(change->id,
                            CHANGED_METADATA | (change->update.files ? CHANGED_CODE : 0));
}

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct change *change = arg;
    if (!fault && !change->creates && !change->update.members) {
        struct query query = { 0 };
        list_add_hint(&query, "ZREM", NULL, change->record);
        store_send(&query, NULL, NULL);
        shares_remove_hints(change->record, change->shares);
    }
    if (!fault)
        change_announce(change);
    change->done(change->arg, fault, NULL);
    json_decref(change->update.members);
    json_decref(change->update.entry);
    json_decref(change->update.files);
    json_decref(change->update.base_files);
    json_decref(change->record);
    json_decref(change->shares);
    free(change);
}

static void change_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    transaction_finish(transaction, NULL, NULL);
}

static void add_update(struct query *query, const struct change *change, const redisReply *heads)
{
    const struct gadget_update *update = &change->update;
    json_t *record = change->record;
    if (update->files)
        json_object_set_new(record, "version", json_integer(update->base_version + 1));
    json_object_set_new(record, "updated", json_integer(clock_now()));
    json_object_update(record, update->members);
    begin_change(query, record, update->entry);
    add_record(query, record);
    if (!update->files)
        return;
    query_add(query, "UNLINK " KEY_CODE, change->id);
    add_files(query, change->id, update->files);
    versions_add_next(query, record, update->entry, update->base_files, update->files, heads);
}

static void add_deletion(struct query *query, const struct change *change, const char *epoch)
{
    const char *id = change->id;
    begin_change(query, change->record, change->update.entry);
    query_add(query, "UNLINK " KEY_CODE " " KEY_META " " KEY_LOGS, id, id, id);
    query_extend(query, KEY_LEASE " " KEY_SHARES " " KEY_PRESENT, id, id, id);
    lease_add_removal(query, id, epoch);
    ledger_add_removal(query, id);
    versions_add_removal(query, id);
}

static void change_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    static const struct fault overtaken = { .code = FAULT_CONFLICT,
                                            .message = "The code keeps being changed. Try again." };
    struct change *change = arg;
    const struct gadget_update *update = &change->update;
    json_decref(change->record);
    json_decref(change->shares);
    change->record = reply_record(replies[1]);
    change->shares = reply_record(replies[2]);
    if (!change->record ||
        (update->files && record_integer(change->record, "version") != update->base_version)) {
        transaction_finish(transaction, change->record ? &overtaken : &fault_no_gadget, NULL);
        return;
    }
    struct query query = { 0 };
    if (update->members)
        add_update(&query, change, update->files ? replies[4] : NULL);
    else
        add_deletion(&query, change, reply_span(replies[3]).data);
    transaction_send(transaction, &query, change_written);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META " " KEY_LEASE, change->id, change->id);
    query_add(&query, "GET " KEY_META, change->id);
    query_add(&query, "GET " KEY_SHARES, change->id);
    query_add(&query, "GET " KEY_LEASE, change->id);
    if (change->update.files)
        versions_add_read(&query, change->id);
    transaction_send(transaction, &query, change_write);
}

void store_update_gadget(const char *id, const struct gadget_update *update, value_cb *done,
                         void *arg)
{
    transaction_run(change_read, change_finish, change_new(id, update, done, arg));
}

void store_delete_gadget(const char *id, json_t *entry, value_cb *done, void *arg)
{
    store_update_gadget(id, &(struct gadget_update){ .entry = entry }, done, arg);
}

static struct change *creation_new(json_t *record, json_t *files, json_t *entry, value_cb *done,
                                   void *arg)
{
    struct gadget_update first = { .entry = entry, .files = files };
    struct change *change = change_new(record_string(record, "id"), &first, done, arg);
    change->record = json_incref(record);
    change->creates = true;
    return change;
}

void store_create_gadget(json_t *record, json_t *files, json_t *entry, value_cb *done, void *arg)
{
    struct query query = creation_of(record, files, entry);
    store_ask(&query, NULL, change_finish, creation_new(record, files, entry, done, arg));
}

static void ensure_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    if (replies[1]->integer) {
        transaction_finish(transaction, NULL, NULL);
        return;
    }
    struct query query = creation_of(change->record, change->update.files, change->update.entry);
    transaction_send(transaction, &query, change_written);
}

static void ensure_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *change = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META, change->id);
    query_add(&query, "EXISTS " KEY_META, change->id);
    transaction_send(transaction, &query, ensure_write);
}

void store_ensure_gadget(json_t *record, json_t *files, json_t *entry, value_cb *done, void *arg)
{
    transaction_run(ensure_read, change_finish, creation_new(record, files, entry, done, arg));
}

void store_get_gadget(const char *id, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "GET " KEY_META, id);
    store_ask(&query, replies_record, done, arg);
}

struct batch {
    size_t count;
    value_cb *done;
    void *arg;
};

static void batch_finish(void *arg, const struct fault *fault, redisReply **replies)
{
    struct batch *batch = arg;
    json_t *records = json_array();
    for (size_t i = 0; !fault && i < batch->count; i++) {
        json_t *record = reply_record(replies[i]);
        json_array_append_new(records, record ? record : json_null());
    }
    batch->done(batch->arg, fault, records);
    json_decref(records);
    free(batch);
}

void store_get_gadgets(const json_t *rows, value_cb *done, void *arg)
{
    struct batch *batch = xmalloc(sizeof *batch);
    *batch = (struct batch){ json_array_size(rows), done, arg };
    struct query query = { 0 };
    for (size_t i = 0; i < batch->count; i++)
        query_add(&query, "GET " KEY_META, record_string(json_array_get(rows, i), "id"));
    store_send(&query, batch_finish, batch);
}

static json_t *to_client(redisReply **replies)
{
    json_t *record = reply_record(replies[0]);
    const redisReply *code = replies[1];
    if (record && code->type == REDIS_REPLY_STRING)
        json_object_set_new(record, "code", json_stringn_nocheck(code->str, code->len));
    else if (record)
        json_object_set_new(record, "code", json_null());
    const redisReply *manifest = replies[2];
    if (record && manifest->type == REDIS_REPLY_STRING)
        json_object_set_new(record, "gadget.json",
                            json_stringn_nocheck(manifest->str, manifest->len));
    return record;
}

void store_get_client(const char *id, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "GET " KEY_META, id);
    query_add(&query, "HGET " KEY_CODE " client.js", id);
    query_add(&query, "HGET " KEY_CODE " gadget.json", id);
    store_ask(&query, to_client, done, arg);
}

static json_t *to_files(redisReply **replies)
{
    return reply_hash(replies[0]);
}

void store_get_files(const char *id, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGETALL " KEY_CODE, id);
    store_ask(&query, to_files, done, arg);
}

struct listing {
    size_t lists;
    json_t *cursor, *hints;
    value_cb *done;
    void *arg;
};

/* Leaves out whatever is not a record. */
static json_t *to_records(redisReply **replies, size_t count)
{
    json_t *records = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *record = reply_record(replies[i]);
        if (record)
            json_array_append_new(records, record);
    }
    return records;
}

/* An app's id can also be under the time of a creation that lost a race, or has been deleted. */
static json_t *to_hinted(redisReply **replies, const json_t *hints)
{
    json_t *records = json_array();
    for (size_t i = 0; replies && i < json_array_size(hints); i++) {
        char hint[HINT_SIZE];
        json_t *record = reply_record(replies[i]);
        if (record && !strcmp(hint_of(hint, record), json_string_value(json_array_get(hints, i))))
            json_array_append(records, record);
        json_decref(record);
    }
    return records;
}

static void listing_got_records(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    json_t *page = fault ? NULL
                         : json_pack("{sosO?}", "gadgets", to_hinted(replies, listing->hints),
                                     "cursor", listing->cursor);
    listing->done(listing->arg, fault, page);
    json_decref(page);
    json_decref(listing->cursor);
    json_decref(listing->hints);
    free(listing);
}

/* The newest hint that is older than `than`, unless that is NULL, from any of the lists. */
static const char *next_hint(redisReply **lists, size_t count, size_t *places, const char *than)
{
    const char *next = NULL;
    for (size_t i = 0; i < count; i++) {
        for (; places[i] < lists[i]->elements; places[i]++) {
            const char *hint = reply_span(lists[i]->element[places[i]]).data;
            if (than && strcmp(hint, than) >= 0)
                continue;
            if (!next || strcmp(hint, next) > 0)
                next = hint;
            break;
        }
    }
    return next;
}

static void listing_got_hints(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *listing = arg;
    struct query query = { 0 };
    size_t *places = xcalloc(listing->lists, sizeof *places);
    for (const char *last = NULL, *hint;
         !fault && (hint = next_hint(replies, listing->lists, places, last)); last = hint) {
        if (json_array_size(listing->hints) == GADGETS_PER_PAGE) {
            listing->cursor = json_string(last);
            break;
        }
        struct span id = span_of(hint), time;
        span_take(&id, HINT_TIME_LEN, &time);
        query_add(&query, "GET " KEY_META, id.data);
        json_array_append_new(listing->hints, json_string(hint));
    }
    free(places);
    if (json_array_size(listing->hints))
        store_send(&query, listing_got_records, listing);
    else
        listing_got_records(listing, fault, NULL);
}

static void add_list_read(struct query *query, const char *tag, struct span cursor)
{
    add_list_command(query, "ZREVRANGEBYLEX", tag);
    query_extend(query, "%s%b - LIMIT 0 %d", cursor.len ? "(" : "+", cursor,
                 (int64_t)GADGETS_PER_PAGE + 1);
}

void store_list_gadgets(const char *user, json_t *groups, struct span cursor, value_cb *done,
                        void *arg)
{
    struct query query = { 0 };
    char tag[LIST_TAG_SIZE];
    add_list_read(&query, user ? list_tag_of_user(tag, user) : NULL, cursor);
    const char *group;
    const json_t *each;
    json_object_foreach (groups, group, each)
        add_list_read(&query, list_tag_of_group(tag, group), cursor);
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){
        .lists = query.commands, .hints = json_array(), .done = done, .arg = arg
    };
    store_send(&query, listing_got_hints, listing);
}

void store_append_log(const char *id, const json_t *entry)
{
    char *text = record_text(entry);
    struct query query = { 0 };
    query_add(&query, "RPUSHX " KEY_LOGS " %s", id, text);
    query_add(&query, "LTRIM " KEY_LOGS " %d -1", id, (int64_t)-LOG_ENTRIES_KEPT);
    store_send(&query, NULL, NULL);
    free(text);
    changes_tell_gadget(id, CHANGED_LOGS);
}

static json_t *to_logs(redisReply **replies)
{
    return to_records(replies[0]->element, replies[0]->elements);
}

void store_get_logs(const char *id, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "LRANGE " KEY_LOGS " 0 -1", id);
    store_ask(&query, to_logs, done, arg);
}
