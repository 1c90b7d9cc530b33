/*
 * The two ends of a channel (docs/protocol.md) inside cosd. An end is a request on a link, a
 * session on an actor, or a Cap'n Web port of cosd's own; any two can be joined. PART, MESSAGE,
 * CREDIT and CLOSE pass between them, and each keeps within its credit, so nothing queues here.
 *
 * Sending may close the sender before it returns. An end's memory outlasts the turn.
 */
#ifndef COS_COSD_CHANNELS_END_H
#define COS_COSD_CHANNELS_END_H

#include "base/frame.h"

struct end {
    struct end *peer; /* NULL before they are joined, and after a CLOSE either way */
    /* The frame's channel means nothing. After a CLOSE the end frees itself. */
    void (*receive)(struct end *end, const struct frame *frame);
};

void end_join(struct end *a, struct end *b);

/* Each does nothing if there is no peer. */
void end_send(struct end *from, const struct frame *frame);
void end_send_credit(struct end *from, uint32_t bytes);
void end_send_abort(struct end *from, const char *reason); /* abort_message_put()'s message */
void end_send_close(struct end *from, uint16_t code, struct span reason);

/* Closes an end that was never joined. */
void end_discard(struct end *end);

/* Writes the message that tells a Cap'n Web client why its session is over. */
void abort_message_put(struct buf *out, const char *reason);

#endif
