#include "store/storage/storage.h"

#include <stdlib.h>

#include "loop/counters.h"
#include "loop/loop.h"
#include "store/redis/keys.h"
#include "store/storage/alarms.h"
#include "store/storage/commit.h"

enum { WAITING_MAX = 4 * 1024 * 1024, ALARM_SIZE_MAX = 64 };

#define OVER_QUOTA "The gadget went over its storage quota (COS_STORAGE_QUOTA)."
#define MALFORMED "The gadget's process sent a malformed storage request."

struct storage {
    struct lease lease; /* `used` is as Redis has confirmed it */
    uint64_t quota;
    const struct storage_events *events;
    void *arg;

    struct buf writes;        /* not yet sent: committed ones, then the open commit's */
    size_t committed_len;     /* of `writes` */
    size_t waiting_commits;   /* in that part */
    size_t open_cost;         /* of the rest */
    uint64_t used, used_open; /* as the actor states it: at its last commit, and now */
    struct buf flying;        /* the writes in flight */
    size_t flying_commits;

    bool alarm_asked;                    /* the next commit is to correct the index of alarms */
    bool flying_hint, flying_correction; /* what the one in flight does for that index */

    uint8_t read_type; /* of the read that is out, or 0 */
    struct buf read;
    size_t read_count; /* of a GET's fields, how many are being fetched */
    bool read_sent;

    unsigned queries; /* unanswered */
    bool failed, closing;
    struct task advance;
};

static void storage_advance(void *arg);

static void storage_wake(struct storage *storage)
{
    task_defer(&storage->advance, storage_advance, storage);
}

static void storage_fail(struct storage *storage, const char *reason)
{
    if (storage->failed)
        return;
    storage->failed = true;
    storage->events->failed(storage->arg, reason);
}

/* Every query ends with the lease's check. */
static void storage_send(struct storage *storage, struct query *query, query_cb *done)
{
    lease_add_check(query, &storage->lease);
    storage->queries++;
    store_send(query, done, storage);
}

/* True if the `count` replies before the lease's check can be believed. */
static bool storage_answered(struct storage *storage, const struct fault *fault,
                             redisReply **replies, size_t count)
{
    storage->queries--;
    storage_wake(storage);
    if (!fault)
        fault = lease_check(replies[count]);
    if (fault)
        storage_fail(storage, fault->message);
    return !storage->failed;
}

static bool field_valid(struct span field)
{
    return span_is(field, STORE_ALARM_FIELD) ||
           (field.len && field.len <= STORE_NAME_MAX && (*field.data == 'k' || *field.data == 'p'));
}

static bool is_alarm(const struct write *write)
{
    return span_is(write->field, STORE_ALARM_FIELD);
}

static bool write_valid(const struct write *write)
{
    uint64_t due;
    if (is_alarm(write))
        return !write->value.len ||
               (write->value.len <= ALARM_SIZE_MAX && alarm_due(write->value, &due));
    return field_valid(write->field);
}

static void add_used(struct query *query, const struct lease *lease, uint64_t used)
{
    query_add(query, "HSET " KEY_STATE " used %d", lease->gadget, lease->epoch, (int64_t)used);
}

static void commit_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    size_t commits = storage->flying_commits;
    redisReply **rest = fault ? NULL : replies + storage->flying_hint;
    bool honest = fault || commit_check(buf_span(&storage->flying), &rest, &storage->lease.used);
    buf_free(&storage->flying);
    storage->flying_commits = 0;
    counters.commits[fault != NULL] += commits;
    if (!honest) {
        /* Releasing the lease comes after this, and clears it away if it made an orphan. */
        struct query query = { 0 };
        add_used(&query, &storage->lease, storage->lease.used);
        query_extend(&query, "misstated 1");
        store_send(&query, NULL, NULL);
    }
    if (!storage_answered(storage, fault, rest, 1 + storage->flying_correction))
        return;
    if (storage->flying_correction)
        alarms_correct(&storage->lease, reply_span(rest[1]));
    if (honest)
        storage->events->durable(storage->arg, commits);
    else
        storage_fail(storage, "The gadget's process misstated the size of its storage.");
}

/* Sees what `writes` mean for the index of alarms, and adds the hint that must go before them. */
static void commit_add_hint(struct storage *storage, struct query *query, struct span writes)
{
    storage->flying_correction = storage->alarm_asked;
    storage->flying_hint = storage->alarm_asked = false;
    uint64_t due = 0;
    for (struct write write; write_take(&writes, &write);) {
        if (write.field.len && !is_alarm(&write))
            continue;
        storage->flying_correction = true;
        storage->flying_hint = alarm_due(write.value, &due);
    }
    if (storage->flying_hint)
        alarms_add_hint(query, storage->lease.gadget, due);
}

static void commit_send(struct storage *storage)
{
    struct span in = { storage->writes.data, storage->committed_len };
    buf_put_span(&storage->flying, in);
    struct query query = { 0 };
    commit_add_hint(storage, &query, in);
    query_begin_transaction(&query);
    commit_add(&query, &storage->lease, in);
    add_used(&query, &storage->lease, storage->used);
    if (storage->flying_correction)
        query_add(&query, "HGET " KEY_DATA " " STORE_ALARM_FIELD, storage->lease.gadget,
                  storage->lease.epoch);
    storage_send(storage, &query, commit_answered);

    buf_consume(&storage->writes, storage->committed_len);
    buf_trim(&storage->writes);
    storage->flying_commits = storage->waiting_commits;
    storage->committed_len = storage->waiting_commits = 0;
}

static void read_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    if (!storage_answered(storage, fault, replies, 1))
        return;
    struct buf items = { 0 };
    for (size_t i = 0; i < replies[0]->elements; i++)
        buf_put_item(&items, reply_span(replies[0]->element[i]));
    storage->read_type = 0;
    storage->read_sent = false;
    buf_free(&storage->read);
    storage->events->answer(storage->arg, buf_span(&items));
    buf_free(&items);
}

static void get_send(struct storage *storage)
{
    struct query query = { 0 };
    query_add(&query, "HMGET " KEY_DATA, storage->lease.gadget, storage->lease.epoch);
    struct span in = buf_span(&storage->read), field;
    for (size_t i = 0; i < storage->read_count && span_take_item(&in, &field); i++)
        query_extend(&query, "%b", field);
    storage_send(storage, &query, read_answered);
}

static void get_measured(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    if (!storage_answered(storage, fault, replies, storage->read_count))
        return;
    size_t count = 0;
    for (uint64_t size = 0; count < storage->read_count; count++) {
        size += sizeof(uint32_t) + (uint64_t)replies[count]->integer;
        if (count && size > ACTOR_FRAME_MAX)
            break;
    }
    storage->read_count = count;
    get_send(storage);
}

/* Asking for the sizes first keeps one small request from making Redis send gigabytes. */
static void get_measure(struct storage *storage)
{
    struct query query = { 0 };
    for (struct span in = buf_span(&storage->read), field; span_take_item(&in, &field);)
        query_add(&query, "HSTRLEN " KEY_DATA " %b", storage->lease.gadget, storage->lease.epoch,
                  field);
    storage_send(storage, &query, get_measured);
}

struct range {
    struct span start, end;
    uint32_t limit, reverse;
};

static bool range_parse(struct span in, struct range *range)
{
    return span_take_item(&in, &range->start) && span_take_item(&in, &range->end) &&
           span_take_u32(&in, &range->limit) && span_take_u32(&in, &range->reverse) && !in.len &&
           range->limit <= STORE_BATCH_MAX;
}

static void list_send(struct storage *storage)
{
    struct range range = { 0 };
    range_parse(buf_span(&storage->read), &range);
    const char *id = storage->lease.gadget, *epoch = storage->lease.epoch;
    const char *end_mark = range.end.len ? "(" : "+";
    struct query query = { 0 };
    if (range.reverse)
        query_add(&query, "ZREVRANGEBYLEX " KEY_INDEX " %s%b [%b", id, epoch, end_mark, range.end,
                  range.start);
    else
        query_add(&query, "ZRANGEBYLEX " KEY_INDEX " [%b %s%b", id, epoch, range.start, end_mark,
                  range.end);
    query_extend(&query, "LIMIT 0 %d", (int64_t)range.limit);
    storage_send(storage, &query, read_answered);
}

static void read_send(struct storage *storage)
{
    storage->read_sent = true;
    if (storage->read_type == FRAME_LIST)
        list_send(storage);
    else if (storage->read_count > 1)
        get_measure(storage);
    else
        get_send(storage);
}

static void storage_released(void *arg, const struct fault *fault, json_t *value)
{
    struct storage *storage = arg;
    storage->events->closed(storage->arg);
    buf_free(&storage->writes);
    buf_free(&storage->read);
    free(storage);
}

static void storage_advance(void *arg)
{
    struct storage *storage = arg;
    if (!storage->failed && storage->waiting_commits && !storage->flying_commits)
        commit_send(storage);
    if (!storage->failed && storage->read_type && !storage->read_sent && !storage->waiting_commits)
        read_send(storage);
    if (storage->closing && !storage->queries)
        lease_release(&storage->lease, storage_released, storage);
}

static const char *request_read(struct storage *storage, const struct frame *frame)
{
    struct span in = frame->payload, field;
    struct range range;
    size_t count = 0;
    if (frame->type == FRAME_LIST && !range_parse(in, &range))
        return MALFORMED;
    if (frame->type == FRAME_GET) {
        while (span_take_item(&in, &field))
            count++;
        if (in.len || !count || count > STORE_BATCH_MAX)
            return MALFORMED;
    }
    storage->read_type = frame->type;
    storage->read_count = count;
    buf_put_span(&storage->read, frame->payload);
    storage_wake(storage);
    return NULL;
}

static const char *request_write(struct storage *storage, const struct frame *frame)
{
    static const char clear[3 * sizeof(uint32_t)];
    bool is_clear = frame->type == FRAME_CLEAR;
    struct span payload = is_clear ? (struct span){ clear, sizeof clear } : frame->payload;
    struct span in = payload;
    struct write write;
    if (!write_take(&in, &write) || in.len || (!is_clear && !write_valid(&write)))
        return MALFORMED;
    /* A lie is found only once its commit is in, so a liar could otherwise grow at every start. */
    if (storage->lease.misstated && storage->lease.used > storage->quota && write.value.len)
        return OVER_QUOTA;
    size_t cost = write.field.len + write.value.len + STORE_FIELD_OVERHEAD;
    storage->open_cost += cost > STORE_WRITE_MIN ? cost : STORE_WRITE_MIN;
    if (storage->open_cost > STORE_COMMIT_MAX)
        return "The gadget wrote more than the limit of 64 MiB in one commit.";
    storage->used_open = write_apply(&write, write.old_len, storage->used_open);
    buf_put_span(&storage->writes, payload);
    return NULL;
}

static const char *request_commit(struct storage *storage)
{
    /* One that is over a quota which has been lowered must still be able to shrink. */
    if (storage->used_open > storage->quota && storage->used_open > storage->used)
        return OVER_QUOTA;
    const char *refusal = storage->used_open == storage->used
                              ? NULL
                              : storage->events->resize(storage->arg, storage->used_open);
    if (refusal)
        return refusal;
    storage->used = storage->used_open;
    storage->committed_len = storage->writes.len;
    storage->open_cost = 0;
    storage->waiting_commits++;
    storage_wake(storage);
    return NULL;
}

const char *storage_request(struct storage *storage, const struct frame *frame)
{
    switch (frame->type) {
    case FRAME_GET:
    case FRAME_LIST:
        return request_read(storage, frame);
    case FRAME_WRITE:
    case FRAME_CLEAR:
        return request_write(storage, frame);
    case FRAME_COMMIT:
        return request_commit(storage);
    case FRAME_ALARM:
        storage->alarm_asked = true;
        return NULL;
    default:
        return "The gadget's process sent a frame that is out of place.";
    }
}

uint64_t storage_used(const struct storage *storage)
{
    return storage->lease.used;
}

bool storage_is_busy(const struct storage *storage)
{
    return storage->read_type || (storage->flying_commits && storage->committed_len > WAITING_MAX);
}

static void verify_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    storage_answered(arg, fault, replies, 0);
}

void storage_verify(struct storage *storage)
{
    struct query query = { 0 };
    if (!storage->closing)
        storage_send(storage, &query, verify_answered);
}

struct storage *storage_open(const struct lease *lease, uint64_t quota,
                             const struct storage_events *events, void *arg)
{
    struct storage *storage = xmalloc(sizeof *storage);
    *storage = (struct storage){ .lease = *lease,
                                 .quota = quota,
                                 .events = events,
                                 .arg = arg,
                                 .used = lease->used,
                                 .used_open = lease->used };
    return storage;
}

void storage_close(struct storage *storage)
{
    storage->closing = true;
    storage_wake(storage);
}
