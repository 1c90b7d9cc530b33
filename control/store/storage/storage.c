#include "store/storage/storage.h"

#include <stdlib.h>

#include "store/storage/alarms.h"
#include "store/storage/parts.h"

enum { CLEARING_MS = 5 * 60 * 1000 };

static void storage_released(void *arg, const struct fault *fault, json_t *value)
{
    struct storage *storage = arg;
    storage->events->closed(storage->arg);
    share_hold(storage->share, -storage->reader.spilled - storage->writer.staged);
    share_close(storage->share);
    buf_free(&storage->writer.writes);
    buf_free(&storage->writer.flying);
    buf_free(&storage->reader.request);
    free(storage);
}

static void storage_advance(void *arg)
{
    struct storage *storage = arg;
    writer_advance(storage);
    if (!storage->failed && !storage->closing)
        reader_advance(storage);
    if (!storage->closing || storage->queries || storage->reader.turn.share ||
        storage->writer.turn.share || storage->writer.pause.handle)
        return;
    task_cancel(&storage->advance);
    lease_release(&storage->lease, storage_released, storage);
}

void storage_wake(struct storage *storage)
{
    task_defer(&storage->advance, storage_advance, storage);
}

void storage_fail(struct storage *storage, const char *reason)
{
    if (storage->failed)
        return;
    storage->failed = true;
    storage->events->failed(storage->arg, reason);
}

void storage_send(struct storage *storage, struct query *query, query_cb *done)
{
    lease_add_check(query, &storage->lease);
    storage->queries++;
    store_send(query, done, storage);
}

bool storage_answered(struct storage *storage, const struct fault *fault, redisReply **replies,
                      size_t count)
{
    storage->queries--;
    storage_wake(storage);
    if (!fault)
        fault = lease_check(replies[count]);
    if (fault)
        storage_fail(storage, fault->message);
    return !storage->failed;
}

const char *storage_hold(struct storage *storage, int64_t *held, int64_t bytes)
{
    int64_t growth = bytes - *held;
    uint64_t sum = share_hold(storage->share, growth);
    /* If this node dies, a wake has the next holder clear up, though nobody opens the gadget. */
    if (growth > 0 && !*held) {
        struct query query = { 0 };
        alarms_add_hint(&query, storage->lease.gadget, (uint64_t)clock_now() + CLEARING_MS);
        store_send(&query, NULL, NULL);
    }
    *held = bytes;
    return growth > 0 ? storage->events->hold(storage->arg, sum, (uint64_t)growth) : NULL;
}

const char *storage_request(struct storage *storage, const struct frame *frame)
{
    switch (frame->type) {
    case FRAME_GET:
    case FRAME_LIST:
    case FRAME_SPILL:
    case FRAME_UNSPILL:
        return reader_request(storage, frame);
    case FRAME_WRITE:
    case FRAME_CLEAR:
    case FRAME_COMMIT:
    case FRAME_ALARM:
        return writer_request(storage, frame);
    default:
        return "The gadget's process sent a frame that is out of place.";
    }
}

uint64_t storage_used(const struct storage *storage)
{
    return storage->lease.used;
}

size_t storage_buffered(const struct storage *storage)
{
    return storage->writer.writes.room + storage->writer.flying.room + storage->reader.request.room;
}

bool storage_is_busy(const struct storage *storage)
{
    return storage->reader.type || writer_is_busy(&storage->writer);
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
                                 .share = share_open(lease->owner),
                                 .events = events,
                                 .arg = arg,
                                 .writer = { .used = lease->used, .used_open = lease->used } };
    memcpy(storage->run, store_run(), sizeof storage->run);
    /* The last holder was cut off in a large commit. */
    if (lease->pieces) {
        storage->writer.large = lease->applying ? APPLYING : ABANDONED;
        storage_wake(storage);
    }
    return storage;
}

void storage_close(struct storage *storage)
{
    storage->closing = true;
    storage_wake(storage);
}
