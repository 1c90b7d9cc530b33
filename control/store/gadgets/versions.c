#include "store/gadgets/versions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/redis/keys.h"

enum {
    VERSIONS_KEPT = 100,
    UNDO_BYTES_MAX = 32 * 1024 * 1024, /* twice a gadget's code, so the last undo always fits */
    CHANGED_NAMES_MAX = 100,
    VERSIONS_PER_PAGE = 50,
};

/* By the name of each file that differs: its old text, or null if it was not there. */
static json_t *undo_between(json_t *old, json_t *files)
{
    json_t *undo = json_object(), *file;
    const char *name;
    json_object_foreach (files, name, file)
        if (!json_object_get(old, name))
            json_object_set_new(undo, name, json_null());
    json_object_foreach (old, name, file)
        if (!json_equal(file, json_object_get(files, name)))
            json_object_set(undo, name, file);
    return undo;
}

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

/* Takes `record`. */
static void extend_with_member(struct query *query, int64_t version, json_t *record)
{
    char *text = record_text(record);
    query_extend(query, "%d %s", version, text);
    free(text);
    json_decref(record);
}

void versions_add_read(struct query *query, const char *gadget)
{
    query_add(query, "ZREVRANGE " KEY_VERSIONS " 0 -1", gadget);
}

void versions_add_next(struct query *query, const struct gadget *record, const json_t *entry,
                       json_t *old, json_t *files, const redisReply *summaries)
{
    const char *gadget = record->id;
    int64_t version = record->version;
    json_t *undo = undo_between(old, files), *summary = summary_of(record, entry, undo);
    if (old) {
        int64_t oldest = oldest_to_keep(summary, summaries);
        query_add(query, "ZADD " KEY_UNDO, gadget);
        extend_with_member(query, version,
                           json_pack("{sIsO}", "version", (json_int_t)version, "files", undo));
        query_add(query, "ZREMRANGEBYSCORE " KEY_UNDO " -inf %d", gadget, oldest);
        query_add(query, "ZREMRANGEBYSCORE " KEY_VERSIONS " -inf (%d", gadget, oldest);
    }
    query_add(query, "ZADD " KEY_VERSIONS, gadget);
    extend_with_member(query, version, summary);
    json_decref(undo);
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

struct lookup {
    int64_t version;
    value_cb *done;
    void *arg;
};

static json_t *files_undone(const redisReply *present, const redisReply *undos)
{
    json_t *files = reply_hash(present), *file;
    for (size_t i = 0; i < undos->elements; i++) {
        json_t *undo = reply_record(undos->element[i]);
        const char *name;
        json_object_foreach (json_object_get(undo, "files"), name, file) {
            if (json_is_null(file))
                json_object_del(files, name);
            else
                json_object_set(files, name, file);
        }
        json_decref(undo);
    }
    return files;
}

static void lookup_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct lookup *lookup = arg;
    struct fault missing;
    if (!fault && !replies[0]->integer)
        fault = fault_set(&missing, FAULT_NOT_FOUND,
                          "The gadget has no version %" PRId64 ", or no longer keeps it.",
                          lookup->version);
    json_t *files = fault ? NULL : files_undone(replies[1], replies[2]);
    lookup->done(lookup->arg, fault, files);
    json_decref(files);
    free(lookup);
}

void store_get_version(const char *gadget, int64_t version, value_cb *done, void *arg)
{
    struct lookup *lookup = xmalloc(sizeof *lookup);
    *lookup = (struct lookup){ version, done, arg };
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "ZCOUNT " KEY_VERSIONS " %d %d", gadget, version, version);
    query_add(&query, "HGETALL " KEY_CODE, gadget);
    query_add(&query, "ZREVRANGEBYSCORE " KEY_UNDO " +inf (%d", gadget, version);
    store_send(&query, lookup_answered, lookup);
}
