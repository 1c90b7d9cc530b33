#include "store/gadgets/gadgets.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/gadgets/compiled.h"
#include "store/gadgets/ledger_write.h"
#include "store/gadgets/shares.h"
#include "store/gadgets/versions.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/redis/transaction.h"
#include "store/storage/lease.h"

/* A member of a list of gadgets: the time of creation, so that they sort by age, then the id. */
enum { HINT_TIME_LEN = 16 };

enum { LOG_ENTRY_BYTES = 8 * 1024 }; /* about the most */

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

const char *list_cursor_after(const struct gadget *gadget)
{
    return pool_printf(gadget->pool, "%015" PRId64 ":%s", gadget->created, gadget->id);
}

void list_add_hint(struct query *query, const char *command, const char *tag,
                   const struct gadget *gadget)
{
    add_list_command(query, command, tag);
    query_extend(query, strcmp(command, "ZADD") == 0 ? "0 %s" : "%s", list_cursor_after(gadget));
}

static void add_record(struct query *query, const char *command, const struct gadget *gadget)
{
    query_add(query, "%s " KEY_META, command, gadget->id);
    query_extend_record(query, &gadget->record);
}

/* A creation, which has its `gadget` from the start; an update; or a deletion. */
struct change {
    OP_HEADER;
    enum { CREATE, UPDATE, DELETE } kind;
    char id[ID_SIZE];
    struct gadget_update update;
    struct gadget *gadget;
    struct graph *graph; /* or NULL */
    struct files_key key;
    struct files_change code;
    struct undo undo;
    bool may_exist, existed;
};

static struct change *change_new(int kind, const char *id, const struct gadget_update *update,
                                 value_cb *done, void *arg)
{
    struct change *op = value_op_new(sizeof *op, done, arg);
    op->kind = kind;
    id_copy(op->id, id);
    op->update = *update;
    op->update.title = pool_text(op->pool, update->title);
    json_t *values[] = { update->entry, update->origin, update->files, update->base_files,
                         update->compiled };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        pool_share(op->pool, values[i]);
    op->key = (struct files_key){ .format = KEY_CODE, .first = op->id };
    return op;
}

/* By the name of each file that differs: its text in `to`, or null if it is not there. */
static json_t *changes_between(json_t *from, json_t *to)
{
    json_t *changes = json_object(), *file;
    const char *name;
    json_object_foreach (from, name, file)
        if (!json_object_get(to, name))
            json_object_set_new(changes, name, json_null());
    json_object_foreach (to, name, file)
        if (!json_equal(file, json_object_get(from, name)))
            json_object_set(changes, name, file);
    return changes;
}

static void change_stage(struct change *op, value_cb *staged)
{
    json_t *old = op->update.base_files, *files = op->update.files;
    op->undo.files = pool_take(op->pool, changes_between(files, old));
    op->code.changes = pool_take(op->pool, changes_between(old, files));
    op->code.count = json_object_size(files);
    bool keeps_some = false;
    const char *name;
    const json_t *file;
    json_object_foreach (files, name, file)
        keeps_some |= !json_object_get(op->code.changes, name);
    files_stage(op->pool, &op->code, pool_printf(op->pool, "g:%s", op->id),
                keeps_some ? &op->key : NULL, staged, op);
}

static void begin_change(struct query *query, const struct change *op)
{
    json_object_set_new(op->update.entry, "title", json_string(op->gadget->title));
    json_object_set_new(op->update.entry, "version", json_integer(op->gadget->version));
    audit_begin_transaction(query, "g", op->id, op->update.entry);
}

static void change_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct change *op = arg;
    if (fault || op->existed)
        files_abandon(&op->code);
    if (!fault && op->kind == DELETE) {
        struct query query = { 0 };
        list_add_hint(&query, "ZREM", NULL, op->gadget);
        shares_add_hints(&query, "ZREM", op->gadget, op->graph);
        store_send(&query, NULL, NULL);
    }
    /* An inbox shows titles, and loses the actions of a gadget that is deleted. */
    bool in_inbox = !op->update.files || op->update.title;
    if (!fault)
        shares_tell_lists(op->gadget, op->graph,
                          CHANGED_GADGETS | (in_inbox ? CHANGED_ACTIONS : 0));
    if (!fault && op->kind != CREATE)
        changes_tell_gadget(op->id, CHANGED_METADATA | (op->update.files ? CHANGED_CODE : 0));
    op_end(op, fault);
}

static void add_update(struct query *query, const struct change *op, redisReply **versions)
{
    const struct gadget_update *update = &op->update;
    struct gadget *gadget = op->gadget;
    gadget->version += update->files != NULL;
    gadget->updated = clock_now();
    gadget->title = update->title ? update->title : gadget->title;
    gadget->origin = update->origin ? update->origin : gadget->origin;
    begin_change(query, op);
    add_record(query, "SET", gadget);
    if (!update->files)
        return;
    files_add_commit(query, &op->code, &op->key);
    compiled_add_write(query, gadget, update->compiled);
    versions_add_next(query, gadget, update->entry, &op->undo, versions);
}

static void add_deletion(struct query *query, const struct change *op, const char *epoch)
{
    const char *id = op->id;
    begin_change(query, op);
    query_add(query, "UNLINK " KEY_CODE " " KEY_META " " KEY_LOGS, id, id, id);
    query_extend(query, KEY_LEASE " " KEY_SHARES " " KEY_PRESENT " " KEY_COMPILED, id, id, id, id);
    lease_add_removal(query, id, epoch);
    ledger_add_removal(query, id);
    versions_add_removal(query, id);
}

static void change_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *op = arg;
    const struct fault *missing = &fault_no_gadget, *ignored;
    op->gadget = reply_read(op->pool, &gadget_type, replies[1], &missing);
    if (op->kind == DELETE) /* it is only for hints */
        op->graph = reply_read(op->pool, &graph_type, replies[2], &ignored);
    const struct fault *fault = op->gadget ? NULL : missing;
    if (op->gadget && op->update.files)
        fault = op->gadget->version == op->update.base_version &&
                        versions_are_staged(&op->undo, replies + 4)
                    ? files_check(&op->code, replies + 6)
                    : &fault_code_changing;
    if (fault || !op->gadget) {
        transaction_finish(transaction, fault, NULL);
        return;
    }
    struct query query = { 0 };
    if (op->kind == UPDATE)
        add_update(&query, op, replies + 4);
    else
        add_deletion(&query, op, reply_span(replies[3]).data);
    transaction_send(transaction, &query, transaction_written);
}

static void change_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *op = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META " " KEY_LEASE, op->id, op->id);
    query_add(&query, "GET " KEY_META, op->id);
    query_add(&query, op->kind == DELETE ? "GET " KEY_SHARES : "EXISTS " KEY_SHARES, op->id);
    query_add(&query, "GET " KEY_LEASE, op->id);
    if (op->update.files)
        versions_add_read(&query, op->id, op->update.base_version);
    files_add_check(&query, &op->code);
    transaction_send(transaction, &query, change_write);
}

static void change_transact(struct change *op, step_cb *first)
{
    transaction_run(record_string(op->update.entry, "user"), first, change_finish, op);
}

static void update_commit(void *op, const struct fault *fault, json_t *value)
{
    if (fault)
        change_finish(op, fault, NULL);
    else
        change_transact(op, change_read);
}

static void update_staged_code(void *arg, const struct fault *fault, json_t *value)
{
    struct change *op = arg;
    if (fault)
        change_finish(op, fault, NULL);
    else
        versions_stage(op->id, op->update.base_version, &op->undo, update_commit, op);
}

void store_update_gadget(const char *id, const struct gadget_update *update, value_cb *done,
                         void *arg)
{
    struct change *op = change_new(UPDATE, id, update, done, arg);
    if (update->files)
        change_stage(op, update_staged_code);
    else
        update_commit(op, NULL, NULL);
}

void store_delete_gadget(const char *id, json_t *entry, value_cb *done, void *arg)
{
    change_transact(change_new(DELETE, id, &(struct gadget_update){ .entry = entry }, done, arg),
                    change_read);
}

static struct query creation_of(const struct change *op)
{
    struct query query = { 0 };
    shares_add_hints(&query, "ZADD", op->gadget, NULL);
    list_add_hint(&query, "ZADD", NULL, op->gadget);
    begin_change(&query, op);
    add_record(&query, "SET", op->gadget);
    files_add_commit(&query, &op->code, &op->key);
    compiled_add_write(&query, op->gadget, op->update.compiled);
    versions_add_next(&query, op->gadget, op->update.entry, &op->undo, NULL);
    /* The log exists exactly as long as the gadget does, which lets appends use RPUSHX. */
    query_add(&query, "RPUSH " KEY_LOGS " %s", op->id, "");
    lease_add_creation(&query, op->id);
    return query;
}

static void ensure_write(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct change *op = arg;
    op->existed = replies[1]->integer;
    const struct fault *fault = op->existed ? NULL : files_check(&op->code, replies + 2);
    if (op->existed || fault) {
        transaction_finish(transaction, fault, NULL);
        return;
    }
    struct query query = creation_of(op);
    transaction_send(transaction, &query, transaction_written);
}

static void ensure_read(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct change *op = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_META, op->id);
    query_add(&query, "EXISTS " KEY_META, op->id);
    files_add_check(&query, &op->code);
    transaction_send(transaction, &query, ensure_write);
}

static void creation_staged(void *arg, const struct fault *fault, json_t *value)
{
    struct change *op = arg;
    if (fault) {
        change_finish(op, fault, NULL);
    } else if (op->may_exist || op->code.staged.format) {
        change_transact(op, ensure_read);
    } else {
        struct query query = creation_of(op);
        store_ask(&query, NULL, change_finish, op);
    }
}

void store_create_gadget(struct gadget *gadget, json_t *files, json_t *compiled, json_t *entry,
                         bool may_exist, value_cb *done, void *arg)
{
    struct gadget_update first = { .entry = entry, .files = files, .compiled = compiled };
    struct change *op = change_new(CREATE, gadget->id, &first, done, arg);
    op->gadget = gadget;
    op->may_exist = may_exist;
    change_stage(op, creation_staged);
}

void store_ensure_agent(const struct gadget *agent, value_cb *done, void *arg)
{
    struct query query = { 0 };
    add_record(&query, "SETNX", agent);
    store_ask(&query, NULL, done, arg);
}

void store_get_gadget(const char *id, gadget_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "GET " KEY_META, id);
    store_read(&query, &gadget_type, gadget_op_new(sizeof(struct op), done, arg));
}

/* The files are read as they come. Whatever has changed since the record was read is then undone.
 */
struct snapping {
    OP_HEADER;
    char id[ID_SIZE];
    struct snapshot_order order;
    struct snapshot snapshot;
};

static void snapshot_lost(void *op, const struct fault *fault, struct gadget *gadget)
{
    op_end(op, fault ? fault : gadget ? &fault_code_changing : &fault_no_gadget);
}

static void snapshot_finish(void *arg, const struct fault *fault, json_t *files)
{
    struct snapping *op = arg;
    op->snapshot.files = pool_share(op->pool, files);
    if (fault || files)
        snapshot_op_finish(op, fault, &op->snapshot);
    else if (op->order.version)
        op_end(op, FAULT(FAULT_NOT_FOUND, "The gadget has no version %lld, or no longer keeps it.",
                         json_integer_value(op->order.version)));
    else
        store_get_gadget(op->id, snapshot_lost, op);
}

static void snapshot_got_files(void *arg, const struct fault *fault, json_t *files)
{
    struct snapping *op = arg;
    if (op_note(op, fault)) {
        op_end(op, op_note(op, NULL));
        return;
    }
    int64_t present = op->snapshot.gadget->version;
    int64_t version = op->order.version ? json_integer_value(op->order.version) : present;
    if (version > present)
        snapshot_finish(op, NULL, NULL);
    else
        versions_go_back(op->id, version, files, &op->order.files, snapshot_finish, op);
}

static void snapshot_got_record(void *arg, const struct fault *fault, redisReply **replies)
{
    struct snapping *op = arg;
    struct snapshot *snapshot = &op->snapshot;
    snapshot->gadget = fault ? NULL : reply_read(op->pool, &gadget_type, replies[0], &fault);
    if (snapshot->gadget && op->order.bindings)
        snapshot->bindings.any = reply_read_all(op->pool, &binding_type, replies[1], &fault);
    if (snapshot->gadget && op->order.compiled)
        snapshot->compiled =
            pool_take(op->pool, reply_compiled(replies[1 + op->order.bindings], snapshot->gadget));
    op_note(op, fault || snapshot->gadget ? fault : &fault_no_gadget);
}

void store_get_snapshot(const char *id, const struct snapshot_order *order, snapshot_cb *done,
                        void *arg)
{
    struct snapping *op = snapshot_op_new(sizeof *op, done, arg);
    id_copy(op->id, id);
    op->order = *order;
    op->order.version = pool_share(op->pool, (json_t *)order->version);
    pool_share(op->pool, order->files.names);
    op->snapshot.pool = op->pool;
    struct query query = { 0 };
    if (order->bindings)
        query_begin_transaction(&query);
    query_add(&query, "GET " KEY_META, id);
    if (order->bindings)
        query_add(&query, "HVALS " KEY_BINDINGS, id);
    if (order->compiled)
        compiled_add_read(&query, id);
    store_send(&query, snapshot_got_record, op);
    files_read(&(struct files_key){ .format = KEY_CODE, .first = op->id }, &order->files,
               snapshot_got_files, op);
}

struct listing {
    OP_HEADER;
    size_t lists, count;
    struct texts hints; /* unless it was asked for ids */
    struct gadget_page page;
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

/* One that is damaged is left out, so that it does not take the whole list with it. */
static void listing_got_records(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *op = arg;
    op->page.pool = op->pool;
    for (size_t i = 0; !fault && replies && i < op->count; i++) {
        struct gadget *gadget = reply_read(op->pool, &gadget_type, replies[i], &op->page.damage);
        /* An app's id can also be under the time of a creation that lost a race, or was deleted. */
        if (gadget && (!op->hints.count || text_equal(list_cursor_after(gadget), op->hints.at[i])))
            ARRAY_ADD(op->pool, op->page.gadgets, gadget);
    }
    gadget_page_op_finish(op, fault, &op->page);
}

static void listing_read(struct listing *op, const struct texts *ids, size_t offset)
{
    struct query query = { 0 };
    FOR_EACH (id, *ids)
        query_add(&query, "GET " KEY_META, id + strnlen(id, offset));
    op->count = ids->count;
    if (op->count)
        store_send(&query, listing_got_records, op);
    else
        listing_got_records(op, NULL, NULL);
}

void store_get_gadgets(const struct texts *ids, gadget_page_cb *done, void *arg)
{
    listing_read(gadget_page_op_new(sizeof(struct listing), done, arg), ids, 0);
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
    struct listing *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    size_t *places = pool_alloc(op->pool, op->lists * sizeof *places);
    for (const char *last = NULL, *hint; (hint = next_hint(replies, op->lists, places, last));
         last = hint) {
        if (op->hints.count == GADGETS_PER_PAGE) {
            op->page.cursor = pool_text(op->pool, last);
            break;
        }
        ARRAY_ADD(op->pool, op->hints, pool_text(op->pool, hint));
    }
    listing_read(op, &op->hints, HINT_TIME_LEN);
}

static void add_list_read(struct query *query, const char *tag, struct span cursor)
{
    add_list_command(query, "ZREVRANGEBYLEX", tag);
    query_extend(query, "%s%b - LIMIT 0 %d", cursor.len ? "(" : "+", cursor,
                 (int64_t)GADGETS_PER_PAGE + 1);
}

void store_list_gadgets(const char *user, json_t *groups, struct span cursor, gadget_page_cb *done,
                        void *arg)
{
    struct query query = { 0 };
    char tag[LIST_TAG_SIZE];
    add_list_read(&query, user ? list_tag_of_user(tag, user) : NULL, cursor);
    const char *group;
    const json_t *each;
    json_object_foreach (groups, group, each)
        add_list_read(&query, list_tag_of_group(tag, group), cursor);
    struct listing *listing = gadget_page_op_new(sizeof *listing, done, arg);
    listing->lists = query.commands;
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

struct log_reading {
    OP_HEADER;
    char id[ID_SIZE];
};

static void logs_counted(void *arg, const struct fault *fault, redisReply **replies)
{
    struct log_reading *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    struct query query = { 0 };
    query_add(&query, "LRANGE " KEY_LOGS " 0 -1", op->id);
    bulk_ask(&query, (size_t)replies[0]->integer * LOG_ENTRY_BYTES, to_logs, value_op_finish, op);
}

void store_get_logs(const char *id, value_cb *done, void *arg)
{
    struct log_reading *op = value_op_new(sizeof *op, done, arg);
    id_copy(op->id, id);
    struct query query = { 0 };
    query_add(&query, "LLEN " KEY_LOGS, id);
    store_send(&query, logs_counted, op);
}
