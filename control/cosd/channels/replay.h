/*
 * What a resumable session has for its client: pieces of messages, kept until they are
 * acknowledged. The sender's credit is kept with them, and that is the bound. No I/O.
 */
#ifndef COS_COSD_CHANNELS_REPLAY_H
#define COS_COSD_CHANNELS_REPLAY_H

#include "base/frame.h"

/* The first byte of each WebSocket message (docs/protocol.md). */
enum resume_kind {
    RESUME_SESSION = 's',
    RESUME_PART = 'p',
    RESUME_MESSAGE = 'm',
    RESUME_ACK = 'a',
    RESUME_ASK = '?',
    RESUME_LIMIT = 'l',
};

enum { RESUME_TEXT_MAX = 48 * 1024 };

/* All zeros is an empty one. */
struct replay {
    struct buf log;       /* a frame for each piece, with its credit in place of a channel */
    struct buf carry;     /* the start of a character whose rest is yet to come */
    uint64_t acked, sent; /* counts of pieces */
    size_t sent_bytes;    /* of `log` */
};

/* Takes a PART or MESSAGE. False if it is not UTF-8. */
bool replay_add(struct replay *replay, const struct frame *frame);

/* The next WebSocket message to send, valid until replay_add() or replay_ack(). */
bool replay_next(struct replay *replay, struct span *message);

/* Whether a client can have received just so many pieces. */
bool replay_covers(const struct replay *replay, uint64_t count);

/* Forgets the pieces up to `count`, which it covers, and returns their credit. */
uint32_t replay_ack(struct replay *replay, uint64_t count);

/* Has all that is unacknowledged sent again. */
void replay_rewind(struct replay *replay);

void replay_free(struct replay *replay);

#endif
