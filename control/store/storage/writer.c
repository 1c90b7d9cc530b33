/*
 * Commits. The ones that are waiting go in one MULTI, and one MULTI is in flight at a time: were
 * they pipelined, Redis could refuse one (when it is full, say) and apply the next.
 *
 * A large commit would hold Redis for too long, so it is stored in pieces first. One small write
 * then makes it, and the pieces are applied in turn, by the lease's next holder if need be. Until
 * the last is, nothing of the gadget's is read.
 */
#include "loop/counters.h"
#include "store/redis/keys.h"
#include "store/redis/trail.h"
#include "store/storage/alarms.h"
#include "store/storage/commit.h"
#include "store/storage/parts.h"

enum {
    /* The weights of a commit that is not large, and of a piece. One write cannot be cut up. */
    DIRECT_MAX = 4 * 1024 * 1024,
    PIECE_MAX = 1024 * 1024,
    ALARM_SIZE_MAX = 64,
    TRAIL_UNASKED_MAX = 64 * 1024,
    TRAIL_BYTES_PER_MS = 64 * 1024,
    TRAIL_PAUSE_MAX_MS = 2000,
};

#define OVER_QUOTA "The gadget went over its storage quota (COS_STORAGE_QUOTA)."
#define MISSTATED "The gadget's process misstated the size of its storage."

static bool is_alarm(const struct write *write)
{
    return span_is(write->field, STORE_ALARM_FIELD);
}

static size_t weight_of(const struct write *write)
{
    return write->field.len + write->value.len + WEIGHT_OF_FIELD;
}

/* Adds the hint that must go before `writes`, if they set the alarm. True if they change it. */
static bool add_alarm_hint(struct storage *storage, struct query *query, struct span writes)
{
    bool changed = false;
    uint64_t due = 0;
    storage->writer.flying_hint = false;
    for (struct write write; write_take(&writes, &write);) {
        if (write.field.len && !is_alarm(&write))
            continue;
        changed = true;
        storage->writer.flying_hint = alarm_due(write.value, &due);
    }
    if (storage->writer.flying_hint)
        alarms_add_hint(query, storage->lease.gadget, due);
    return changed;
}

/* The first replies of a transaction that applies `flying`, after those to commit_add(). */
enum { TRAIL, STATE, ALARM };

static void add_flying(struct storage *storage, struct query *query)
{
    const struct lease *lease = &storage->lease;
    struct span writes = buf_span(&storage->writer.flying);
    query_begin_transaction(query);
    commit_add(query, lease, writes);
    /* Much is not sent twice on the off chance. A backup that has just begun sees the gap, and
     * starts again. */
    bool whole = lease->followed || writes.len <= TRAIL_UNASKED_MAX;
    trail_add(query, "g", lease->gadget, lease->epoch, whole ? "data" : "gap",
              whole ? writes : SPAN(""));
}

static void add_alarm_read(struct query *query, const struct lease *lease)
{
    query_add(query, "HGET " KEY_DATA " " STORE_ALARM_FIELD, lease->gadget, lease->epoch);
}

static void pause_over(void *arg)
{
    storage_wake(arg);
}

/* A gadget that writes faster than its backup is read would fill Redis with its trail. */
static void flying_landed(struct storage *storage, const redisReply *trail)
{
    struct writer *writer = &storage->writer;
    uint64_t pause = trail ? (uint64_t)trail->integer * writer->flying.len / TRAIL_BYTES_PER_MS : 0;
    if (pause)
        timer_start(&writer->pause, pause < TRAIL_PAUSE_MAX_MS ? pause : TRAIL_PAUSE_MAX_MS,
                    pause_over, storage);
    if (trail)
        storage->lease.followed = trail->integer != 0;
    buf_free(&writer->flying);
    turn_end(&writer->turn);
}

/* Commits that are not large */

static void direct_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    struct writer *writer = &storage->writer;
    redisReply **rest = fault ? NULL : replies + writer->flying_hint;
    bool honest = fault || commit_check(buf_span(&writer->flying), &rest, &storage->lease.used);
    flying_landed(storage, rest ? rest[TRAIL] : NULL);
    counters.commits[fault != NULL] += writer->flying_commits;
    if (!honest) {
        /* Releasing the lease comes after this, and clears it away if it made an orphan. */
        struct query query = { 0 };
        storage->lease.misstated = true;
        lease_add_state(&query, &storage->lease, storage->lease.used);
        store_send(&query, NULL, NULL);
    }
    if (!storage_answered(storage, fault, rest, ALARM + writer->flying_correction) || !rest)
        return;
    if (writer->flying_correction)
        alarms_correct(&storage->lease, reply_span(rest[ALARM]));
    if (honest)
        storage->events->durable(storage->arg, writer->flying_commits);
    else
        storage_fail(storage, MISSTATED);
}

static void take_writes(struct writer *writer, size_t len)
{
    buf_put(&writer->flying, writer->writes.data, len);
    buf_consume(&writer->writes, len);
    buf_trim(&writer->writes);
}

static void direct_send(struct storage *storage)
{
    struct writer *writer = &storage->writer;
    take_writes(writer, writer->waiting_len);
    struct query query = { 0 };
    writer->flying_correction =
        add_alarm_hint(storage, &query, buf_span(&writer->flying)) || writer->alarm_asked;
    add_flying(storage, &query);
    lease_add_state(&query, &storage->lease, writer->waiting_used);
    if (writer->flying_correction)
        add_alarm_read(&query, &storage->lease);
    storage_send(storage, &query, direct_answered);
    writer->flying_commits = writer->waiting;
    writer->waiting = writer->waiting_len = writer->waiting_weight = 0;
    writer->alarm_asked = false;
}

/* Large commits */

static void large_end(struct storage *storage)
{
    struct writer *writer = &storage->writer;
    size_t commits = writer->sealed;
    writer->large = NOT_LARGE;
    writer->sealed = storage->lease.pieces = storage->lease.applied = 0;
    storage_hold(storage, &writer->staged, 0);
    counters.commits[0] += commits;
    storage->events->durable(storage->arg, commits);
}

static void piece_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    flying_landed(storage, NULL);
    storage_answered(storage, fault, replies, 1 + storage->writer.flying_hint);
}

static void piece_send(struct storage *storage)
{
    struct writer *writer = &storage->writer;
    struct lease *lease = &storage->lease;
    struct span rest = buf_span(&writer->writes);
    size_t weight = 0, len = 0;
    for (struct write write;
         write_take(&rest, &write) && (!weight || weight + weight_of(&write) <= PIECE_MAX);
         len = writer->writes.len - rest.len)
        weight += weight_of(&write);
    take_writes(writer, len);
    writer->open_weight -= weight;

    struct query query = { 0 };
    add_alarm_hint(storage, &query, buf_span(&writer->flying));
    query_add(&query, "HSET " KEY_STATE " %d %b", lease->gadget, lease->epoch,
              (int64_t)lease->pieces++, buf_span(&writer->flying));
    query_extend(&query, "pieces %d", (int64_t)lease->pieces);
    storage_send(storage, &query, piece_answered);
}

/* The commit has been made, so it goes on to its end. All that the piece stores is counted as new.
 */
static void note_lie(struct storage *storage)
{
    struct span in = buf_span(&storage->writer.flying);
    for (struct write write; write_take(&in, &write);)
        storage->writer.used += write_apply(&write, 0, 0);
    storage->writer.lied = storage->lease.misstated = true;
}

static void apply_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    enum { NEXT = ALARM + 1, COUNT = NEXT + 2 };
    struct storage *storage = arg;
    struct writer *writer = &storage->writer;
    struct lease *lease = &storage->lease;
    bool honest = fault || commit_check(buf_span(&writer->flying), &replies, &(uint64_t){ 0 });
    if (!honest)
        note_lie(storage);
    flying_landed(storage, fault ? NULL : replies[TRAIL]);
    if (!storage_answered(storage, fault, replies, COUNT))
        return;
    lease->used = writer->used;
    buf_put_span(&writer->flying, reply_span(replies[NEXT]));
    if (lease->applying && !writer->flying.len && lease->applied < lease->pieces)
        storage_fail(storage, "The storage is damaged.");
    if (lease->applying)
        return;
    alarms_correct(lease, reply_span(replies[ALARM]));
    if (writer->lied)
        storage_fail(storage, MISSTATED);
    else
        large_end(storage);
}

/* Applies the piece in hand, and fetches the next. The first and the last time there is none. */
static void apply_send(struct storage *storage)
{
    struct writer *writer = &storage->writer;
    struct lease *lease = &storage->lease;
    const char *id = lease->gadget, *epoch = lease->epoch;
    writer->large = APPLYING;
    lease->applying = lease->applied < lease->pieces;
    lease->applied += writer->flying.len != 0;
    struct query query = { 0 };
    add_flying(storage, &query);
    lease_add_state(&query, lease, writer->used);
    add_alarm_read(&query, lease);
    query_add(&query, "HGET " KEY_STATE " %d", id, epoch, (int64_t)lease->applied);
    query_add(&query, "HDEL " KEY_STATE " %d", id, epoch, (int64_t)lease->applied - 1);
    if (!lease->applying)
        query_extend(&query, "pieces applied");
    storage_send(storage, &query, apply_answered);
}

static void discard_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    flying_landed(storage, NULL);
    if (storage_answered(storage, fault, replies, 1) && !storage->lease.pieces)
        large_end(storage);
    else if (fault || !storage->lease.pieces)
        storage->writer.large = NOT_LARGE;
}

static void discard_send(struct storage *storage)
{
    enum { AT_ONCE = 16 };
    struct lease *lease = &storage->lease;
    struct query query = { 0 };
    query_add(&query, "HDEL " KEY_STATE, lease->gadget, lease->epoch);
    for (size_t i = 0; i < AT_ONCE && lease->pieces; i++)
        query_extend(&query, "%d", (int64_t)--lease->pieces);
    if (!lease->pieces)
        query_extend(&query, "pieces");
    storage_send(storage, &query, discard_answered);
}

/*
 * Whether there is anything to send. After a failure, all that is left is to drop the pieces of a
 * commit that was not made. After a lost connection not even that: Redis may have come back without
 * its latest writes, and only a takeover reads what it has.
 */
static bool writer_has_work(struct storage *storage)
{
    struct writer *writer = &storage->writer;
    if (strcmp(storage->run, store_run()) != 0) {
        storage_fail(storage, "The connection to Redis was lost.");
        return false;
    }
    if ((writer->large == STAGING && storage->closing) ||
        (storage->failed && (writer->large == STAGING || writer->large == SEALED)))
        writer->large = ABANDONED;
    if (storage->failed) {
        writer->waiting = 0;
        return writer->large == ABANDONED;
    }
    return writer->waiting || writer->large > STAGING ||
           (writer->large && writer->open_weight >= PIECE_MAX);
}

static void writer_start(void *arg)
{
    struct storage *storage = arg;
    const struct writer *writer = &storage->writer;
    bool was_busy = writer_is_busy(writer);
    /* Commits that came while it waited go with it, unless they need a heavier turn. */
    if (!writer_has_work(storage) ||
        (writer->waiting && writer->waiting_weight > 2 * writer->turn.weight))
        turn_end(&storage->writer.turn);
    else if (writer->waiting)
        direct_send(storage);
    else if (writer->large == ABANDONED)
        discard_send(storage);
    else if (writer->large != APPLYING && writer->writes.len)
        piece_send(storage);
    else
        apply_send(storage);
    if (was_busy && !writer_is_busy(writer))
        storage->events->durable(storage->arg, 0);
    storage_wake(storage);
}

void writer_advance(struct storage *storage)
{
    struct writer *writer = &storage->writer;
    size_t weight = writer->waiting ? WEIGHT_OF_FIELD + writer->waiting_weight : PIECE_MAX;
    if (!writer->turn.share && !writer->pause.handle && writer_has_work(storage))
        turn_ask(&writer->turn, storage->share, weight, writer_start, storage);
}

bool writer_is_busy(const struct writer *writer)
{
    return writer->large > STAGING || writer->waiting_weight > PIECE_MAX ||
           (writer->large && writer->open_weight > PIECE_MAX);
}

/* Requests */

static bool write_valid(const struct write *write)
{
    uint64_t due;
    if (is_alarm(write))
        return !write->value.len ||
               (write->value.len <= ALARM_SIZE_MAX && alarm_due(write->value, &due));
    return write->field.len && write->field.len <= STORE_NAME_MAX &&
           (*write->field.data == 'k' || *write->field.data == 'p');
}

static const char *request_write(struct storage *storage, const struct frame *frame)
{
    static const char clear[3 * sizeof(uint32_t)];
    struct writer *writer = &storage->writer;
    bool is_clear = frame->type == FRAME_CLEAR;
    struct span payload = is_clear ? (struct span){ clear, sizeof clear } : frame->payload;
    struct span in = payload;
    struct write write;
    if (!write_take(&in, &write) || in.len || (!is_clear && !write_valid(&write)))
        return MALFORMED;
    /* A lie is found only once its commit is in, so a liar could otherwise grow at every start. */
    if (storage->lease.misstated && storage->lease.used > storage->quota && write.value.len)
        return OVER_QUOTA;
    if (!writer->open_weight || weight_of(&write) > writer->open_heaviest)
        writer->open_heaviest = weight_of(&write);
    writer->open_weight += weight_of(&write);
    writer->used_open = write_apply(&write, write.old_len, writer->used_open);
    buf_put_span(&writer->writes, payload);
    if (!writer->large && (writer->open_weight <= DIRECT_MAX ||
                           writer->open_weight - writer->open_heaviest <= PIECE_MAX))
        return NULL;
    size_t more = writer->large ? payload.len : writer->writes.len - writer->waiting_len;
    writer->large = STAGING;
    storage_wake(storage);
    return storage_hold(storage, &writer->staged, writer->staged + (int64_t)more);
}

static const char *request_commit(struct storage *storage)
{
    struct writer *writer = &storage->writer;
    /* One that is over a quota which has been lowered must still be able to shrink. */
    if (writer->used_open > storage->quota && writer->used_open > writer->used)
        return OVER_QUOTA;
    const char *refusal = writer->used_open == writer->used
                              ? NULL
                              : storage->events->resize(storage->arg, writer->used_open);
    if (refusal)
        return refusal;
    writer->used = writer->used_open;
    if (writer->large) {
        writer->large = SEALED;
        writer->sealed = 1;
    } else {
        writer->waiting++;
        writer->waiting_len = writer->writes.len;
        writer->waiting_weight += writer->open_weight;
        writer->waiting_used = writer->used;
        writer->open_weight = 0;
    }
    storage_wake(storage);
    return NULL;
}

const char *writer_request(struct storage *storage, const struct frame *frame)
{
    if (frame->type == FRAME_ALARM) {
        storage->writer.alarm_asked = true;
        return NULL;
    }
    return frame->type == FRAME_COMMIT ? request_commit(storage) : request_write(storage, frame);
}
