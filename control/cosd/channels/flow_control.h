/*
 * Where a channel crosses a socket: the credit, message size and message count of each direction.
 * What comes in is checked, so the ends inside cosd can believe each other. No I/O.
 */
#ifndef COS_COSD_CHANNELS_FLOW_CONTROL_H
#define COS_COSD_CHANNELS_FLOW_CONTROL_H

#include "base/frame.h"

struct flow_direction {
    int64_t credit;
    uint64_t messages; /* whole ones */
    size_t partial;    /* bytes of the next one so far */
    bool mid_message;
};

struct flow_control {
    struct flow_direction in, out;
    size_t max_message;
    uint32_t earned; /* credit that has come in and has not been passed on */
};

enum flow_verdict {
    FLOW_PASS,
    FLOW_TOO_BIG, /* the message is over the limit */
    FLOW_BROKEN,  /* the peer broke the protocol */
};

void flow_init(struct flow_control *flow, size_t max_message);

/* Judges a PART or MESSAGE that has come in. */
enum flow_verdict flow_admit(struct flow_control *flow, const struct frame *frame);

/*
 * Takes a CREDIT that has come in; false if it was not owed. `pass_on` is 0 until enough has built
 * up, so that tiny credits cannot fill the queue on the other side.
 */
bool flow_admit_credit(struct flow_control *flow, const struct frame *frame, uint32_t *pass_on);

/* Notes any frame that is going out. */
void flow_note(struct flow_control *flow, const struct frame *frame);

#endif
