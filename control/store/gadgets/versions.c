#include "store/gadgets/versions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "op/aside.h"
#include "rpc/json.h"
#include "store/redis/keys.h"

enum {
    VERSIONS_KEPT = 100,
    UNDO_BYTES_MAX = 32 * 1024 * 1024, /* twice a gadget's code, so the last undo always fits */
    CHANGED_NAMES_MAX = 100,
    VERSIONS_PER_PAGE = 50,
};

static json_t *summary_of(const struct gadget *record, const json_t *entry, json_t *undo)
{
    json_t *changed = json_array(), *file;
    size_t size = 0;
    const char *name;
    json_object_foreach (undo, name, file) {
        size += strlen(name) + json_string_length(file);
        if (json_array_size(changed) < CHANGED_NAMES_MAX)
            json_array_append_new(changed, json_string(name));
    }
    json_t *author =
        json_pack("{sO*sO*sO*}", "user", json_object_get(entry, "user"), "agent",
                  json_object_get(entry, "agent"), "operator", json_object_get(entry, "operator"));
    return json_pack("{sIsIsososO*sI}", "version", (json_int_t)record->version, "created",
                     (json_int_t)record->updated, "author", author, "changed", changed, "restored",
                     json_object_get(entry, "restored"), "undoSize", (json_int_t)size);
}

/* `summaries` are those before `summary`, newest first. */
static int64_t oldest_to_keep(const json_t *summary, const redisReply *summaries)
{
    int64_t oldest = record_integer(summary, "version"),
            bytes = record_integer(summary, "undoSize");
    for (size_t i = 0; i < summaries->elements && i + 1 < VERSIONS_KEPT && bytes <= UNDO_BYTES_MAX;
         i++) {
        json_t *earlier = reply_record(summaries->element[i]);
        oldest = record_integer(earlier, "version");
        bytes += record_integer(earlier, "undoSize");
        json_decref(earlier);
    }
    return oldest;
}

static void add_undo(struct query *query, const char *gadget, int64_t version, json_t *files)
{
    json_t *member = json_pack("{sIsO}", "version", (json_int_t)version, "files", files);
    query_add(query, "ZADD " KEY_UNDO " %d", gadget, version);
    query_extend_json(query, member);
    json_decref(member);
}

/* A staging of an undo, or a way back through several. */
struct undoing {
    OP_HEADER;
    const char *gadget;
    int64_t version;
    json_t *files;

    struct undo *undo;
    void *next;
    json_t *piece;

    const struct file_choice *choice;
    json_t *summaries, *settled; /* the second has the names that an undo has given */
    size_t at, member;
    bool undone;
};

static struct undoing *undoing_new(const char *gadget, int64_t version, json_t *files,
                                   value_cb *done, void *arg)
{
    struct undoing *op = value_op_new(sizeof *op, done, arg);
    op->gadget = pool_text(op->pool, gadget);
    op->version = version;
    op->files = pool_share(op->pool, files);
    return op;
}

/* A member for each file, so that changes which fail, however many, leave each text only once. */
static void stage_build(struct query *query, void *arg)
{
    const struct undoing *op = arg;
    const char *name;
    json_t *file;
    query_begin_transaction(query);
    json_object_foreach (op->piece, name, file) {
        if (json_is_null(file))
            continue;
        json_t *one = json_pack("{so}", name, json_copy(file));
        add_undo(query, op->gadget, op->version + 1, one);
        json_decref(one);
        op->undo->members++;
    }
}

static void stage_next(void *arg, const struct fault *fault, json_t *value)
{
    struct undoing *op = arg;
    if (fault || !op->next) {
        op_end(op, fault);
        return;
    }
    struct query guard = { 0 };
    query_add(&guard, "WATCH " KEY_VERSIONS, op->gadget);
    query_add(&guard, "ZCOUNT " KEY_VERSIONS " %d +inf", op->gadget, op->version);
    op->piece = pool_take(op->pool, files_take_piece(op->files, &op->next));
    bulk_write(&guard, value_size(op->piece), stage_build, stage_next, op);
}

void versions_stage(const char *gadget, int64_t base, struct undo *undo, value_cb *done, void *arg)
{
    struct undoing *op = undoing_new(gadget, base, undo->files, done, arg);
    op->undo = undo;
    op->next = value_size(undo->files) < ASIDE_BYTES ? NULL : json_object_iter(undo->files);
    stage_next(op, NULL, NULL);
}

void versions_add_read(struct query *query, const char *gadget, int64_t base)
{
    query_add(query, "ZREVRANGE " KEY_VERSIONS " 0 -1", gadget);
    query_add(query, "ZCOUNT " KEY_UNDO " (%d +inf", gadget, base);
}

bool versions_are_staged(const struct undo *undo, redisReply **read)
{
    return (size_t)read[1]->integer >= undo->members;
}

/* What has not been stored ahead. */
static void add_rest(struct query *query, const struct gadget *record, const struct undo *undo)
{
    json_t *rest = json_object(), *file;
    const char *name;
    json_object_foreach (undo->files, name, file)
        if (!undo->members || json_is_null(file))
            json_object_set(rest, name, file);
    if (!undo->members)
        query_add(query, "ZREMRANGEBYSCORE " KEY_UNDO " %d +inf", record->id, record->version);
    add_undo(query, record->id, record->version, rest);
    json_decref(rest);
}

void versions_add_next(struct query *query, const struct gadget *record, const json_t *entry,
                       const struct undo *undo, redisReply **read)
{
    const char *gadget = record->id;
    json_t *summary = summary_of(record, entry, undo->files);
    if (read) {
        /* What another change has left among these members counts as the most that it can be. */
        if (undo->members && (size_t)read[1]->integer > undo->members)
            json_object_set_new(summary, "undoSize", json_integer(UNDO_BYTES_MAX / 2));
        int64_t oldest = oldest_to_keep(summary, read[0]);
        add_rest(query, record, undo);
        query_add(query, "ZREMRANGEBYSCORE " KEY_UNDO " -inf %d", gadget, oldest);
        query_add(query, "ZREMRANGEBYSCORE " KEY_VERSIONS " -inf (%d", gadget, oldest);
    }
    query_add(query, "ZADD " KEY_VERSIONS " %d", gadget, record->version);
    query_extend_json(query, summary);
    json_decref(summary);
}

void versions_add_removal(struct query *query, const char *gadget)
{
    query_add(query, "UNLINK " KEY_VERSIONS " " KEY_UNDO, gadget, gadget);
}

static json_t *to_page(redisReply **replies)
{
    json_t *summaries = reply_sorted_records(replies[0], "version", true), *cursor = json_null();
    if (json_array_remove(summaries, VERSIONS_PER_PAGE) == 0)
        cursor = json_sprintf(
            "%" PRId64,
            record_integer(json_array_get(summaries, VERSIONS_PER_PAGE - 1), "version"));
    return json_pack("{soso}", "versions", summaries, "cursor", cursor);
}

void store_list_versions(const char *gadget, int64_t before, value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "ZREVRANGEBYSCORE " KEY_VERSIONS " (%d -inf LIMIT 0 %d", gadget, before,
              (int64_t)VERSIONS_PER_PAGE + 1);
    store_ask(&query, to_page, done, arg);
}

/* The oldest undo that has a file says what it held, so the later ones are mostly not needed. */
static bool is_needed(const struct undoing *op, const json_t *summary)
{
    const json_t *changed = json_object_get(summary, "changed");
    for (size_t i = 0; i < json_array_size(changed); i++) {
        const char *name = value_span(json_array_get(changed, i)).data;
        if (!json_object_get(op->settled, name) &&
            (op->choice->sizes || file_is_chosen(op->choice, name)))
            return true;
    }
    return json_array_size(changed) == CHANGED_NAMES_MAX;
}

static json_t *to_records(redisReply **replies)
{
    return reply_sorted_records(replies[0], "version", false);
}

static void back_checked(void *arg, const struct fault *fault, redisReply **replies)
{
    struct undoing *op = arg;
    value_op_finish(op, fault, !fault && replies[0]->integer ? op->files : NULL);
}

static value_cb back_got_members;

static void back_next(struct undoing *op)
{
    const json_t *summary;
    while ((summary = json_array_get(op->summaries, op->at)) && !is_needed(op, summary)) {
        op->at++;
        op->member = 0;
    }
    struct query query = { 0 };
    int64_t version = record_integer(summary, "version");
    size_t bytes = (size_t)record_integer(summary, "undoSize");
    if (summary) {
        op->undone = true;
        query_add(&query, "ZRANGEBYSCORE " KEY_UNDO " %d %d LIMIT %d %d", op->gadget, version,
                  version, (int64_t)op->member, (int64_t)(bytes > BULK_BYTES ? 1 : -1));
        bulk_ask(&query, bytes, to_records, back_got_members, op);
    } else if (op->undone) { /* a change may have dropped the undos meanwhile */
        query_add(&query, "ZCOUNT " KEY_VERSIONS " %d %d", op->gadget, op->version, op->version);
        store_send(&query, back_checked, op);
    } else {
        value_op_finish(op, NULL, op->files);
    }
}

static void back_got_members(void *arg, const struct fault *fault, json_t *members)
{
    struct undoing *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    const char *name;
    json_t *file;
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_object_foreach (json_object_get(json_array_get(members, i), "files"), name, file) {
            if (json_object_get(op->settled, name))
                continue;
            json_object_set_new(op->settled, name, json_true());
            if (json_is_null(file))
                json_object_del(op->files, name);
            else if (op->choice->sizes || file_is_chosen(op->choice, name))
                json_object_set(op->files, name, file);
        }
    }
    bool more = json_array_size(members) &&
                record_integer(json_array_get(op->summaries, op->at), "undoSize") > BULK_BYTES;
    op->member = more ? op->member + 1 : 0;
    op->at += !more;
    back_next(op);
}

static void back_got_summaries(void *arg, const struct fault *fault, json_t *summaries)
{
    struct undoing *op = arg;
    op->summaries = pool_share(op->pool, summaries);
    op->at = 1;
    if (summaries && json_array_size(summaries) &&
        record_integer(json_array_get(summaries, 0), "version") == op->version)
        back_next(op);
    else
        op_end(op, fault);
}

void versions_go_back(const char *gadget, int64_t version, json_t *files,
                      const struct file_choice *choice, value_cb *done, void *arg)
{
    struct undoing *op = undoing_new(gadget, version, files, done, arg);
    op->choice = choice;
    op->settled = pool_take(op->pool, json_object());
    struct query query = { 0 };
    query_add(&query, "ZRANGEBYSCORE " KEY_VERSIONS " %d +inf", gadget, version);
    store_ask(&query, to_records, back_got_summaries, op);
}
