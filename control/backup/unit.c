#include "backup/unit.h"

#include <stdlib.h>

#include "backup/job.h"
#include "backup/names.h"
#include "loop/loop.h"
#include "store/redis/keys.h"

enum { PAGE_BYTES = 256 * 1024, PAGE_ITEMS_MIN = 8, PAGE_ITEMS_MAX = 1024, ATTEMPTS_MAX = 16 };

struct key {
    const char *name;
    char *source; /* where it is read from */
    const struct key_type *type;
    int64_t expires;
};

static struct {
    struct unit_reading reading;
    unsigned attempts;
    bool copied; /* the sources are copies */
    struct key *keys;
    size_t count, at;
    char *cursor;
    int64_t offset, page_items;
} unit;

static void unit_attempt(void);
static void key_begin(void);
static void page_ask(void);

static void add_for_sources(struct query *query, const char *command)
{
    query_add(query, command);
    for (size_t i = 0; i < unit.count; i++)
        query_extend(query, "%P%s", unit.keys[i].source);
}

void unit_cancel(void)
{
    if (unit.copied) {
        struct query query = { 0 };
        add_for_sources(&query, "UNLINK");
        job_send_and_forget(&query);
    }
    for (size_t i = 0; i < unit.count; i++)
        free(unit.keys[i].source);
    free(unit.keys);
    free(unit.cursor);
    unit.keys = NULL;
    unit.cursor = NULL;
    unit.count = 0;
    unit.copied = false;
}

static void unit_commit(redisReply **replies)
{
    writer_put(unit.reading.writer, RECORD_COMMIT, SPAN(""));
    unit_cancel();
    unit.reading.done(true);
}

static void unit_discard(void)
{
    writer_put(unit.reading.writer, RECORD_DISCARD, SPAN(""));
    unit_attempt();
}

static void unit_counted_copies(redisReply **replies)
{
    long long expected = 0;
    for (size_t i = 0; i < unit.count; i++)
        expected += unit.keys[i].type != NULL;
    if (replies[0]->integer == expected)
        unit_commit(NULL);
    else
        job_fail(FAULT(FAULT_UNAVAILABLE, "Reading {%s} took over an hour.", unit.reading.tag));
}

static void unit_confirm(void)
{
    struct query query = { 0 };
    if (unit.reading.loose) {
        unit_commit(NULL);
    } else if (unit.copied) {
        add_for_sources(&query, "EXISTS");
        job_send(&query, unit_counted_copies);
    } else {
        query_begin_transaction(&query);
        job_try(&query, unit_commit, unit_discard);
    }
}

/* Returns how many bytes they have. */
static size_t put_values(redisReply **items, size_t count, size_t stride)
{
    struct buf values = { 0 };
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        buf_put_item(&values, reply_span(items[i]));
        if (i + 1 == count || ((i + 1) % stride == 0 && values.len >= PAGE_BYTES)) {
            writer_put(unit.reading.writer, RECORD_VALUES, buf_span(&values));
            total += values.len;
            values.len = 0;
        }
    }
    buf_free(&values);
    return total;
}

static void page_got(redisReply **replies)
{
    const struct key_type *type = unit.keys[unit.at].type;
    const redisReply *page = type->scan ? replies[0]->element[1] : replies[0];
    size_t bytes = page->type == REDIS_REPLY_STRING
                       ? put_values(replies, 1, 1)
                       : put_values(page->element, page->elements, type->paired ? 2 : 1);
    bool more = (int64_t)page->elements == unit.page_items;
    if (type->scan) {
        free(unit.cursor);
        unit.cursor = span_dup(reply_span(replies[0]->element[0]));
        more = strcmp(unit.cursor, "0") != 0;
    }
    unit.offset += (int64_t)page->elements;
    if (bytes < PAGE_BYTES && unit.page_items < PAGE_ITEMS_MAX)
        unit.page_items *= 2;
    else if (bytes > (size_t)4 * PAGE_BYTES && unit.page_items > PAGE_ITEMS_MIN)
        unit.page_items /= 2;
    unit.at += !more;
    unit.reading.pause(more ? page_ask : key_begin);
}

static void page_ask(void)
{
    const struct key *key = &unit.keys[unit.at];
    struct query query = { 0 };
    if (key->type->scan)
        query_add(&query, "%s %P%s %s COUNT %d", key->type->scan, key->source, unit.cursor,
                  unit.page_items);
    else if (strcmp(key->type->name, "list") == 0)
        query_add(&query, "LRANGE %P%s %d %d", key->source, unit.offset,
                  unit.offset + unit.page_items - 1);
    else
        query_add(&query, "GET %P%s", key->source);
    query.writes = false;
    job_send(&query, page_got);
}

static void key_begin(void)
{
    while (unit.at < unit.count && !unit.keys[unit.at].type)
        unit.at++;
    if (unit.at == unit.count) {
        unit_confirm();
        return;
    }
    const struct key *key = &unit.keys[unit.at];
    writer_put_key(unit.reading.writer, key->name, key->type, key->expires);
    free(unit.cursor);
    unit.cursor = xstrdup("0");
    unit.offset = 0;
    unit.page_items = PAGE_ITEMS_MIN;
    page_ask();
}

static void unit_got_types(redisReply **replies)
{
    for (size_t i = 0; i < unit.count; i++) {
        struct key *key = &unit.keys[i];
        const char *type = replies[2 * i]->str;
        long long lifetime = replies[2 * i + 1]->integer;
        key->type = key_type_find(span_of(type));
        key->expires = lifetime >= 0 ? clock_now() + lifetime : 0;
        if (!key->type && strcmp(type, "none") != 0) {
            job_fail(FAULT(FAULT_INVALID, "The key %s%s is a %s, which a backup cannot hold.",
                           query_prefix, key->name, type));
            return;
        }
    }
    writer_put(unit.reading.writer, RECORD_UNIT, span_of(unit.reading.tag));
    unit.at = 0;
    key_begin();
}

static void add_copying(struct query *query)
{
    char nonce[EPOCH_SIZE];
    id_generate(nonce, sizeof nonce);
    for (size_t i = 0; i < unit.count; i++) {
        char *copy = xasprintf(NAME_STAGED, unit.reading.tag, nonce, i);
        query_add(query, "COPY %P%s %P%s", unit.keys[i].source, copy);
        query_add(query, "PEXPIRE %P%s %d", copy, (int64_t)STAGED_LIFETIME_MS);
        free(unit.keys[i].source);
        unit.keys[i].source = copy;
    }
    unit.copied = true;
}

static void unit_look(const char *epoch)
{
    unit.keys = xcalloc(json_object_size(unit.reading.names), sizeof *unit.keys);
    const char *name;
    const json_t *each;
    json_object_foreach (unit.reading.names, name, each)
        unit.keys[unit.count++] = (struct key){ name, name_resolve(name, epoch), NULL, 0 };
    struct query query = { 0 };
    if (unit.attempts > 1) {
        query_begin_transaction(&query);
    } else if (!unit.reading.loose) {
        add_for_sources(&query, "WATCH");
        job_send(&query, NULL);
    }
    for (size_t i = 0; i < unit.count; i++) {
        query_add(&query, "TYPE %P%s", unit.keys[i].source);
        query_add(&query, "PTTL %P%s", unit.keys[i].source);
    }
    if (unit.attempts > 1)
        add_copying(&query);
    job_try(&query, unit_got_types, unit_attempt);
}

static void unit_got_epoch(redisReply **replies)
{
    /* An agent is kept as a gadget is, but has no lease. */
    if (replies[3]->integer) {
        unit_look(reply_span(replies[2]).data);
        return;
    }
    struct query query = { 0 };
    query_add(&query, "UNWATCH");
    job_send_and_forget(&query);
    unit.reading.done(false);
}

static void unit_attempt(void)
{
    const char *gadget = tag_gadget(unit.reading.tag);
    unit_cancel();
    if (++unit.attempts > ATTEMPTS_MAX) {
        job_fail(&redis_conflict);
    } else if (gadget) {
        struct query query = { 0 };
        query_add(&query, "UNWATCH");
        query_add(&query, "WATCH " KEY_LEASE " " KEY_META, gadget, gadget);
        query_add(&query, "GET " KEY_LEASE, gadget);
        query_add(&query, "EXISTS " KEY_META, gadget);
        job_send(&query, unit_got_epoch);
    } else {
        unit_look(NULL);
    }
}

void unit_read(const struct unit_reading *reading)
{
    unit.reading = *reading;
    unit.attempts = 0;
    unit_attempt();
}
