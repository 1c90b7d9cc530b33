#include "store/admin/audit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "loop/clock.h"
#include "store/redis/keys.h"

enum {
    ENTRY_ID_SIZE = 48,
    PAGE_ENTRIES = 200,
    STEP_ENTRIES = 1000,
    STEPS_PER_PAGE = 25,
    HINTS_PER_STEP = 200,
    COPY_SOON_MS = 50,
    COPY_EVERY_MS = 10 * 1000,
    HINT_LIFETIME_MS = 10 * 60 * 1000, /* one with no outbox by then never had its commit */
};

static struct timer copier;
static bool copier_is_soon;

/* Ids sort by time, and on one node by order within a millisecond, or a small step back. */
static int64_t next_id(char id[ENTRY_ID_SIZE])
{
    static int64_t time;
    static unsigned count;
    int64_t now = clock_latest();
    bool held = now <= time && now > time - CLOCK_SLACK_MS;
    count = held ? count + 1 : 0;
    time = held ? time : now;
    snprintf(id, ENTRY_ID_SIZE, "%015" PRId64 "-%06u-%.8s", time, count, store_run());
    return time;
}

/* As the log holds it: the id, a space, and the record. The caller frees it. */
static char *stored_form(const json_t *entry)
{
    char id[ENTRY_ID_SIZE];
    json_t *record = json_pack("{sI}", "time", (json_int_t)next_id(id));
    json_object_update_missing(record, (json_t *)entry);
    struct clock_count count = clock_count();
    if (count.gap)
        json_object_set_new(record, count.gap > 0 ? AUDIT_COUNTED : "clock",
                            json_integer(count.gap > 0 ? count.time : clock_now()));
    char *text = record_text(record), *stored = xasprintf("%s %s", id, text);
    free(text);
    json_decref(record);
    return stored;
}

static json_t *from_stored(struct span stored)
{
    const char *space = memchr(stored.data, ' ', stored.len);
    struct span id;
    if (!space || !span_take(&stored, (size_t)(space - stored.data), &id))
        return NULL;
    json_t *entry = json_pack("{ss%}", "id", id.data, id.len);
    json_object_update_missing_new(entry,
                                   json_loadb(stored.data, stored.len, JSON_ALLOW_NUL, NULL));
    json_object_del(entry, AUDIT_COUNTED);
    return entry;
}

static void add_to_log(struct query *query, struct span stored)
{
    json_t *entry = from_stored(stored);
    const char *event = record_string(entry, "event");
    bool read = strcmp(event, AUDIT_OBSERVATION) == 0 || strcmp(event, AUDIT_READ) == 0;
    enum audit_log log = read ? AUDIT_READS : AUDIT_CHANGES;
    query_add(query, "ZADD " KEY_AUDIT " 0 %b", audit_log_names[log], stored);
    audit_trim_note(log, stored.len);
    json_decref(entry);
}

/* ---- Copying from outboxes. A hint is an id, a space, and the outbox's hash tag. ---- */

struct copying {
    json_t *hints, *finished; /* of this step: all, and those that are done with */
    value_cb *done;
    void *arg;
};

static void copy_from(struct copying *op, const char *after);

static void add_for_outbox(struct query *query, const char *command, const char *hint)
{
    struct span id = { hint, strcspn(hint, " ") };
    query_add(query, "%s " KEY_AUDIT_OUTBOX, command, hint + id.len + (hint[id.len] != '\0'), id);
}

static const char *hint_at(const struct copying *op, size_t index)
{
    return json_string_value(json_array_get(op->hints, index));
}

static void copy_stepped(void *arg, const struct fault *fault, redisReply **replies)
{
    struct copying *op = arg;
    if (!fault && json_array_size(op->hints) == HINTS_PER_STEP) {
        copy_from(op, hint_at(op, HINTS_PER_STEP - 1));
        return;
    }
    if (op->done)
        op->done(op->arg, fault, NULL);
    json_decref(op->hints);
    json_decref(op->finished);
    free(op);
}

/* The outboxes go only now: Redis may refuse a ZADD, when it is full, and still run a DEL. */
static void copy_written(void *arg, const struct fault *fault, redisReply **replies)
{
    struct copying *op = arg;
    if (fault || !json_array_size(op->finished)) {
        copy_stepped(op, fault, NULL);
        return;
    }
    struct query query = { 0 };
    for (size_t i = 0; i < json_array_size(op->finished); i++) {
        const char *hint = json_string_value(json_array_get(op->finished, i));
        add_for_outbox(&query, "DEL", hint);
        query_add(&query, "ZREM " KEY_AUDIT " %s", "outboxes", hint);
    }
    store_send(&query, copy_stepped, op);
}

static void copy_got_outboxes(void *arg, const struct fault *fault, redisReply **replies)
{
    struct copying *op = arg;
    if (fault) {
        copy_stepped(op, fault, NULL);
        return;
    }
    struct query query = { 0 };
    json_array_clear(op->finished);
    for (size_t i = 0; i < json_array_size(op->hints); i++) {
        for (size_t entry = 0; entry < replies[i]->elements; entry++)
            add_to_log(&query, reply_span(replies[i]->element[entry]));
        if (replies[i]->elements ||
            strtoll(hint_at(op, i), NULL, 10) < clock_sure() - HINT_LIFETIME_MS)
            json_array_append(op->finished, json_array_get(op->hints, i));
    }
    if (query.commands)
        store_send(&query, copy_written, op);
    else
        copy_written(op, NULL, NULL);
}

static void copy_got_hints(void *arg, const struct fault *fault, redisReply **replies)
{
    struct copying *op = arg;
    struct query query = { 0 };
    json_array_clear(op->hints);
    for (size_t i = 0; !fault && i < replies[0]->elements; i++) {
        const char *hint = reply_span(replies[0]->element[i]).data;
        json_array_append_new(op->hints, json_string_nocheck(hint));
        add_for_outbox(&query, "LRANGE", hint);
        query_extend(&query, "0 -1");
    }
    if (query.commands)
        store_send(&query, copy_got_outboxes, op);
    else
        copy_stepped(op, fault, NULL);
}

static void copy_from(struct copying *op, const char *after)
{
    struct query query = { 0 };
    query_add(&query, "ZRANGEBYLEX " KEY_AUDIT " (%s + LIMIT 0 %d", "outboxes", after,
              (int64_t)HINTS_PER_STEP);
    store_send(&query, copy_got_hints, op);
}

static void copy_all(value_cb *done, void *arg)
{
    struct copying *op = xmalloc(sizeof *op);
    *op = (struct copying){ json_array(), json_array(), done, arg };
    copy_from(op, "");
}

static void copier_run(void *arg)
{
    copier_is_soon = false;
    timer_start(&copier, COPY_EVERY_MS, copier_run, NULL);
    copy_all(NULL, NULL);
}

void audit_open(struct audit_bounds bounds)
{
    audit_trim_open(bounds);
    timer_start(&copier, COPY_EVERY_MS, copier_run, NULL);
}

/* ---- Writing ---- */

void audit_begin_transaction(struct query *query, const char *kind, const char *id,
                             const json_t *entries)
{
    size_t count = json_is_object(entries) ? 1 : json_array_size(entries);
    char batch[ENTRY_ID_SIZE];
    next_id(batch);
    char *hint = xasprintf("%s %s:%s", batch, kind, id);
    if (count)
        query_add(query, "ZADD " KEY_AUDIT " 0 %s", "outboxes", hint);
    query_begin_transaction(query);
    if (count)
        add_for_outbox(query, "RPUSH", hint);
    free(hint);
    for (size_t i = 0; i < count; i++) {
        char *stored = stored_form(json_is_object(entries) ? entries : json_array_get(entries, i));
        query_extend(query, "%s", stored);
        free(stored);
    }
    if (count && !copier_is_soon)
        timer_start(&copier, COPY_SOON_MS, copier_run, NULL);
    copier_is_soon |= count > 0;
}

void audit_append(const json_t *entry, value_cb *done, void *arg)
{
    char *stored = stored_form(entry);
    struct query query = { 0 };
    add_to_log(&query, span_of(stored));
    store_ask(&query, NULL, done, arg);
    free(stored);
}

/* ---- Reading ---- */

struct listing {
    struct audit_search search;
    char *low, *high; /* the range that is left, as ZRANGEBYLEX takes it */
    size_t steps, limit;
    json_t *entries;
    value_cb *done;
    void *arg;
};

static void listing_step(struct listing *op);

static void listing_finish(struct listing *op, const struct fault *fault, struct span cursor)
{
    json_t *page = json_pack("{soso?}", "entries", op->entries, "cursor",
                             cursor.len ? json_stringn(cursor.data, cursor.len) : NULL);
    op->done(op->arg, fault, fault ? NULL : page);
    json_decref(page);
    free(op->low);
    free(op->high);
    free(op);
}

/* An entry is its id and a space, so it sorts after the id, and before the id and a "!". */
static void listing_pass(struct listing *op, struct span id)
{
    bool backwards = op->search.newest_first;
    char **bound = backwards ? &op->high : &op->low;
    char *next = xasprintf(backwards ? "(%.*s" : "(%.*s!", SPAN_ARGS(id));
    bool narrows = backwards == (strcmp(next, *bound) < 0);
    free(narrows ? *bound : next);
    if (narrows)
        *bound = next;
}

/* The next of the two logs' entries. Empty at the end of a part that has more behind it. */
static struct span take_next(const struct listing *op, const redisReply *logs[2], size_t at[2])
{
    struct span heads[2];
    for (size_t i = 0; i < 2; i++) {
        if (at[i] == op->limit)
            return SPAN("");
        heads[i] = at[i] < logs[i]->elements ? reply_span(logs[i]->element[at[i]]) : SPAN("");
    }
    size_t from = !heads[0].len || (heads[1].len && op->search.newest_first ==
                                                        (span_compare(heads[0], heads[1]) < 0));
    at[from] += heads[from].len > 0;
    return heads[from];
}

static void listing_stepped(void *arg, const struct fault *fault, redisReply **replies)
{
    static const redisReply nothing;
    struct listing *op = arg;
    if (fault) {
        listing_finish(op, fault, SPAN(""));
        return;
    }
    const redisReply *logs[2] = { op->search.changes ? *replies++ : &nothing, &nothing };
    if (op->search.reads)
        logs[1] = *replies;
    size_t at[2] = { 0, 0 };
    struct span stored, last = SPAN("");
    while (json_array_size(op->entries) < PAGE_ENTRIES && (stored = take_next(op, logs, at)).len) {
        last = (struct span){ stored.data, strcspn(stored.data, " ") };
        json_t *entry = op->search.may_want(op->arg, stored.data) ? from_stored(stored) : NULL;
        if (entry && op->search.wants(op->arg, entry))
            json_array_append(op->entries, entry);
        json_decref(entry);
    }
    bool more = false;
    for (size_t i = 0; i < 2; i++)
        more |= at[i] < logs[i]->elements || at[i] == op->limit;
    if (!more || json_array_size(op->entries) == PAGE_ENTRIES || op->steps == STEPS_PER_PAGE) {
        listing_finish(op, NULL, more ? last : SPAN(""));
        return;
    }
    listing_pass(op, last);
    listing_step(op);
}

/* The first step is short, since without a filter it is the only one. */
static void listing_step(struct listing *op)
{
    bool backwards = op->search.newest_first;
    op->limit = op->steps++ ? STEP_ENTRIES : PAGE_ENTRIES;
    struct query query = { 0 };
    for (size_t i = 0; i < 2; i++)
        if (i ? op->search.reads : op->search.changes)
            query_add(&query, "%s " KEY_AUDIT " %s %s LIMIT 0 %d",
                      backwards ? "ZREVRANGEBYLEX" : "ZRANGEBYLEX", audit_log_names[i],
                      backwards ? op->high : op->low, backwards ? op->low : op->high,
                      (int64_t)op->limit);
    if (query.commands)
        store_send(&query, listing_stepped, op);
    else
        listing_finish(op, NULL, SPAN(""));
}

static void listing_trimmed(void *arg, const struct fault *fault, json_t *value)
{
    listing_step(arg);
}

/* A full Redis cannot copy, and that is when the log is wanted most, so a fault is passed over. */
static void listing_copied(void *arg, const struct fault *fault, json_t *value)
{
    audit_trim(listing_trimmed, arg);
}

static char *bound_at(int64_t time)
{
    const int64_t latest = 999999999999999; /* that 15 digits hold */
    return xasprintf("(%015" PRId64, time < 0 ? 0 : time > latest ? latest : time);
}

void audit_list(const struct audit_search *search, value_cb *done, void *arg)
{
    struct listing *op = xmalloc(sizeof *op);
    *op = (struct listing){ .search = *search,
                            .low = bound_at(search->since),
                            .high = bound_at(search->before),
                            .entries = json_array(),
                            .done = done,
                            .arg = arg };
    if (search->cursor.len)
        listing_pass(op, search->cursor);
    copy_all(listing_copied, op);
}
