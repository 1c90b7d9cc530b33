/*
 * Where a channel crosses a socket: the credit, message size and message count of each direction.
 * What comes in is checked, so the ends inside cosd can believe each other. No I/O.
 */
#ifndef COS_COSD_CHANNELS_BORDER_H
#define COS_COSD_CHANNELS_BORDER_H

#include "base/frame.h"

struct flow {
    int64_t credit;
    uint64_t messages; /* whole ones */
    size_t partial;    /* bytes of the next one so far */
    bool mid_message;
};

struct border {
    struct flow in, out;
    size_t max_message;
    uint32_t earned; /* credit that has come in and has not been passed on */
};

enum border_verdict {
    BORDER_PASS,
    BORDER_TOO_BIG, /* the message is over the limit */
    BORDER_BROKEN,  /* the peer broke the protocol */
};

void border_init(struct border *border, size_t max_message);

/* Judges a PART or MESSAGE that has come in. */
enum border_verdict border_admit(struct border *border, const struct frame *frame);

/*
 * Takes a CREDIT that has come in; false if it was not owed. `pass_on` is 0 until enough has built
 * up, so that tiny credits cannot fill the queue on the other side.
 */
bool border_admit_credit(struct border *border, const struct frame *frame, uint32_t *pass_on);

/* Notes any frame that is going out. */
void border_note(struct border *border, const struct frame *frame);

#endif
