/*
 * A round takes the two logs in turn. For each it drops what is too old, and dates anew what a
 * wrong clock put in the future. Then, if the log may be full, it reads it twice: to count who has
 * what, and to drop the excess. Each step is one short query.
 */
#include "store/admin/audit_trim.h"

#include <inttypes.h>
#include <stdlib.h>

#include "loop/clock.h"
#include "store/admin/audit_shares.h"
#include "store/redis/keys.h"
#include "store/redis/room.h"

enum {
    STEP_ENTRIES = 500,
    SHORT_ENTRIES = 4 * STEP_ENTRIES, /* such a log is trimmed exactly, and a search waits for it */
    ENTRY_OVERHEAD = 160,             /* in a sorted set */
    CAPACITY_PARTS = 10,
    FUTURE_MS = 10 * CLOCK_SLACK_MS, /* nodes' clocks may differ by less */
    TIME_DIGITS = 15,
    ROUND_MS = 10 * 1000,
};

const char *const audit_log_names[] = { [AUDIT_CHANGES] = "changes", [AUDIT_READS] = "reads" };

/* An entry weighs its bytes, but at least `least_weight`, so that `room` bounds their number too.
 */
static struct audit_bounds bounds;
static int64_t room, least_weight;

/* As it was left by the last count, and the weight that this node has added since. */
static struct tally {
    int64_t room, entries, weight, added;
} tallies[AUDIT_LOGS];

struct waiter {
    OP_HEADER;
    struct list link;
};

static struct {
    bool running, lengthy, again;
    struct list waiting, next; /* for this round, and for the next */
    enum audit_log log;
    struct pool *pool;
    const char *at, *last; /* the id that has been reached, and the last that was counted */
    int64_t entries;
    struct audit_share shares;
} run = { .waiting = LIST_OF(run.waiting), .next = LIST_OF(run.next) };

static int64_t weight_of(size_t bytes)
{
    int64_t weight = (int64_t)(bytes + bytes / 8) + ENTRY_OVERHEAD;
    return weight > least_weight ? weight : least_weight;
}

static const char *log_name(void)
{
    return audit_log_names[run.log];
}

static const char *time_text(int64_t time)
{
    return pool_printf(run.pool, "%0*" PRId64, TIME_DIGITS, time > 0 ? time : 0);
}

static const char *id_at(const redisReply *entries, size_t index)
{
    const char *stored = reply_span(entries->element[index]).data;
    return pool_span(run.pool, (struct span){ stored, strcspn(stored, " ") });
}

static void release(struct list *waiters)
{
    for (struct list *link; (link = list_shift(waiters));)
        op_end(CONTAINER_OF(link, struct waiter, link), NULL);
}

static void become_lengthy(void)
{
    run.lengthy = true;
    release(&run.waiting);
    release(&run.next);
}

static void round_begin(void);
static void log_begin(void);

static void log_end(void)
{
    audit_share_clear(&run.shares);
    if (++run.log < AUDIT_LOGS) {
        log_begin();
        return;
    }
    release(&run.waiting);
    pool_unref(run.pool);
    run.running = run.lengthy = false;
    if (run.again)
        round_begin();
}

/* The next round counts again. */
static bool gave_up(bool must)
{
    if (must) {
        tallies[run.log].room = 0;
        log_end();
    }
    return must;
}

/* ---- Size ---- */

static void add_step(struct query *query)
{
    query_add(query, "ZRANGEBYLEX " KEY_AUDIT " (%s! + LIMIT 0 %d", log_name(), run.at,
              (int64_t)STEP_ENTRIES);
}

static query_cb drop_stepped;

static void drop_step(struct query *query)
{
    add_step(query);
    query_add(query, "ZLEXCOUNT " KEY_AUDIT " - (%s!", log_name(), run.last);
    store_send(query, drop_stepped, query->commands > 2 ? &run : NULL);
}

/* If entries have gone that were counted, another node is at work, and too many would be dropped.
 */
static void drop_stepped(void *after_removal, const struct fault *fault, redisReply **replies)
{
    struct tally *tally = &tallies[run.log];
    size_t first = after_removal != NULL;
    if (gave_up(fault || replies[first + 1]->integer < tally->entries))
        return;
    const redisReply *entries = replies[first];
    if (!entries->elements || run.shares.excess <= 0) {
        log_end();
        return;
    }
    struct query query = { 0 };
    for (size_t i = 0; i < entries->elements; i++) {
        struct span stored = reply_span(entries->element[i]);
        if (!audit_share_drops(&run.shares, stored, weight_of(stored.len)))
            continue;
        if (!query.commands)
            query_add(&query, "ZREM " KEY_AUDIT, log_name());
        query_extend(&query, "%b", stored);
        tally->entries--;
        tally->weight -= weight_of(stored.len);
    }
    run.at = id_at(entries, entries->elements - 1);
    drop_step(&query);
}

static query_cb count_stepped;

static void count_step(void)
{
    struct query query = { 0 };
    add_step(&query);
    store_send(&query, count_stepped, NULL);
}

static void count_stepped(void *arg, const struct fault *fault, redisReply **replies)
{
    if (gave_up(fault))
        return;
    const redisReply *entries = replies[0];
    for (size_t i = 0; i < entries->elements; i++) {
        struct span stored = reply_span(entries->element[i]);
        audit_share_count(&run.shares, stored, weight_of(stored.len));
    }
    run.entries += (int64_t)entries->elements;
    if (entries->elements)
        run.at = id_at(entries, entries->elements - 1);
    if (entries->elements == STEP_ENTRIES) {
        count_step();
        return;
    }
    tallies[run.log] = (struct tally){ room, run.entries, run.shares.weight, 0 };
    /* A long log is given room to grow, so that each reading of it is shared by many entries. */
    bool exact = run.entries <= SHORT_ENTRIES;
    if (run.shares.weight <= room - (exact ? 0 : room / 16)) {
        log_end();
        return;
    }
    audit_share_divide(&run.shares, room - (exact ? 0 : room / 8));
    run.last = run.at;
    run.at = "";
    drop_step(&(struct query){ 0 });
}

/* The other nodes add as much before they count, so all of them together add little. */
static bool has_grown(const struct tally *tally)
{
    return tally->added > room / 16;
}

static bool may_be_full(const struct tally *tally, int64_t entries)
{
    return tally->room != room || has_grown(tally) || tally->weight + tally->added > room ||
           entries > (int64_t)bounds.entries ||
           entries > tally->entries + tally->entries / 8 + STEP_ENTRIES;
}

/* ---- Age ---- */

/* Only an entry that says it was in doubt: it may be this clock that is wrong. */
static void add_redating(struct query *query, struct span stored)
{
    const char *text = strchr(stored.data, ' ');
    json_t *entry = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    int64_t counted = record_integer(entry, AUDIT_COUNTED);
    if (counted && counted <= clock_now() + CLOCK_SLACK_MS && text > stored.data + TIME_DIGITS) {
        json_object_set(entry, "clock", json_object_get(entry, "time"));
        json_object_set_new(entry, "time", json_integer(counted));
        json_object_del(entry, AUDIT_COUNTED);
        struct span rest = { stored.data + TIME_DIGITS,
                             (size_t)(text + 1 - stored.data) - TIME_DIGITS };
        char *record = record_text(entry);
        /* As one, since a Redis that is full would refuse the first and run the second. */
        if (!query->transaction)
            query_begin_transaction(query);
        query_add(query, "ZADD " KEY_AUDIT " 0 %s%b%s", log_name(), time_text(counted), rest,
                  record);
        query_add(query, "ZREM " KEY_AUDIT " %b", log_name(), stored);
        free(record);
    }
    json_decref(entry);
}

static void measure(void *arg, const struct fault *fault, redisReply **replies)
{
    if (!may_be_full(&tallies[run.log], run.entries)) {
        log_end();
        return;
    }
    if (run.entries > SHORT_ENTRIES)
        become_lengthy();
    run.at = "";
    run.entries = 0;
    count_step();
}

static void mended(void *arg, const struct fault *fault, redisReply **replies)
{
    if (fault)
        measure(NULL, NULL, NULL);
    else
        log_begin();
}

static void log_looked_at(void *arg, const struct fault *fault, redisReply **replies)
{
    if (gave_up(fault))
        return;
    const redisReply *old = replies[1], *future = replies[2];
    run.entries = replies[0]->integer;
    if (old->elements == STEP_ENTRIES || future->elements == STEP_ENTRIES)
        become_lengthy();
    struct query query = { 0 };
    if (old->elements)
        query_add(&query, "ZREMRANGEBYLEX " KEY_AUDIT " - [%b", log_name(),
                  reply_span(old->element[old->elements - 1]));
    for (size_t i = 0; !old->elements && clock_count().gap >= 0 && i < future->elements; i++)
        add_redating(&query, reply_span(future->element[i]));
    if (query.commands)
        store_send(&query, mended, NULL);
    else
        measure(NULL, NULL, NULL);
}

static void log_begin(void)
{
    struct query query = { 0 };
    query_add(&query, "ZCARD " KEY_AUDIT, log_name());
    query_add(&query, "ZRANGEBYLEX " KEY_AUDIT " - (%s LIMIT 0 %d", log_name(),
              time_text(clock_sure() - (int64_t)bounds.retention_ms), (int64_t)STEP_ENTRIES);
    query_add(&query, "ZRANGEBYLEX " KEY_AUDIT " (%s + LIMIT 0 %d", log_name(),
              time_text(clock_latest() + FUTURE_MS), (int64_t)STEP_ENTRIES);
    store_send(&query, log_looked_at, NULL);
}

/* ---- Rounds ---- */

static void round_begin(void)
{
    for (struct list *link; (link = list_shift(&run.next));)
        list_append(&run.waiting, link);
    run.running = true;
    run.again = false;
    run.log = AUDIT_CHANGES;
    run.pool = pool_new();
    log_begin();
}

void audit_trim(value_cb *done, void *arg)
{
    struct waiter *waiter = value_op_new(sizeof *waiter, done, arg);
    if (run.lengthy || !room) {
        op_end(waiter, NULL);
        return;
    }
    list_append(&run.next, &waiter->link);
    run.again = true;
    if (!run.running)
        round_begin();
}

void audit_trim_note(enum audit_log log, size_t bytes)
{
    tallies[log].added += weight_of(bytes);
    if (has_grown(&tallies[log]) && !run.running)
        audit_trim(NULL, NULL);
}

/* A maxmemory that is below what Redis holds is a mistake, and no reason to drop entries. */
static void tick_got_room(void *arg, const struct fault *fault, json_t *value)
{
    if (!fault && !run.running && (bounds.bytes || !room_is_exhausted())) {
        room =
            (int64_t)(bounds.bytes ? bounds.bytes : room_capacity() / CAPACITY_PARTS) / AUDIT_LOGS;
        least_weight = room / (int64_t)bounds.entries;
        if (least_weight >= ENTRY_OVERHEAD)
            room = least_weight * (int64_t)bounds.entries;
    }
    audit_trim(NULL, NULL);
}

static void tick(void *arg)
{
    static struct timer timer;
    timer_start(&timer, ROUND_MS, tick, NULL);
    room_refresh();
    store_ping(tick_got_room, NULL);
}

void audit_trim_open(struct audit_bounds chosen)
{
    bounds = chosen;
    tick(NULL);
}
