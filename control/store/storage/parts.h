/* What storage.c shares with its two halves, reader.c and writer.c. */
#ifndef COS_STORE_STORAGE_PARTS_H
#define COS_STORE_STORAGE_PARTS_H

#include "loop/loop.h"
#include "store/storage/pace.h"
#include "store/storage/storage.h"

#define MALFORMED "The gadget's process sent a malformed storage request."

/* The one request that the actor is waiting for. */
struct reader {
    uint8_t type; /* or 0 */
    struct buf request;
    size_t count;  /* of its items; of a GET's, how many are being fetched */
    size_t weight; /* of its next query */
    bool measured;
    size_t last_size; /* of an answer */
    int64_t spilled;  /* bytes */
    struct turn turn;
};

struct writer {
    struct buf
        writes; /* not yet sent: those of the commits that are waiting, then the open one's */
    size_t waiting, waiting_len, waiting_weight;
    uint64_t waiting_used;
    size_t open_weight, open_heaviest;
    uint64_t used, used_open; /* as the actor states it: at its last commit, and now */
    bool alarm_asked;         /* the next commit is to correct the index of alarms */

    /* The commit after those that are waiting, if it is large. `lease` counts its pieces. */
    enum { NOT_LARGE, STAGING, SEALED, APPLYING, ABANDONED } large;
    size_t sealed;  /* 1 if this actor waits to hear of it */
    int64_t staged; /* bytes */
    bool lied;

    struct buf flying; /* the writes in flight; while applying, the piece that is next */
    size_t flying_commits;
    bool flying_hint, flying_correction; /* what that does for the index of alarms */
    struct turn turn;
    struct timer pause;
};

struct storage {
    struct lease lease; /* as Redis has confirmed it */
    uint64_t quota;
    char run[EPOCH_SIZE]; /* in which the lease was taken */
    struct share *share;
    const struct storage_events *events;
    void *arg;
    struct reader reader;
    struct writer writer;
    unsigned queries; /* unanswered */
    bool failed, closing;
    struct task advance;
};

/* Has both halves advance soon. */
void storage_wake(struct storage *storage);
void storage_fail(struct storage *storage, const char *reason);

/* Ends the query with the lease's check. `done` gets the storage, and calls storage_answered(). */
void storage_send(struct storage *storage, struct query *query, query_cb *done);

/* True if the `count` replies before the lease's check can be believed. */
bool storage_answered(struct storage *storage, const struct fault *fault, redisReply **replies,
                      size_t count);

/*
 * Changes `*held`, some bytes that are in Redis for the moment only, to `bytes`. Returns NULL, or
 * why there is no room for that.
 */
const char *storage_hold(struct storage *storage, int64_t *held, int64_t bytes);

/* As storage_request() and storage_is_busy(). */
const char *reader_request(struct storage *storage, const struct frame *frame);
const char *writer_request(struct storage *storage, const struct frame *frame);
bool writer_is_busy(const struct writer *writer);

/* Each asks for a turn, if it has something to send and none yet. */
void reader_advance(struct storage *storage);
void writer_advance(struct storage *storage);

#endif
