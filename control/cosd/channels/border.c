#include "cosd/channels/border.h"

void border_init(struct border *border, size_t max_message)
{
    *border = (struct border){ .in.credit = CHANNEL_WINDOW,
                               .out.credit = CHANNEL_WINDOW,
                               .max_message = max_message };
}

static void flow_count(struct flow *flow, const struct frame *frame)
{
    flow->credit -= (int64_t)frame_cost(frame->payload);
    flow->mid_message = frame->type == FRAME_PART;
    flow->partial = flow->mid_message ? flow->partial + frame->payload.len : 0;
    flow->messages += !flow->mid_message;
}

enum border_verdict border_admit(struct border *border, const struct frame *frame)
{
    if (border->in.credit <= 0 || frame->payload.len > CHANNEL_PIECE_MAX)
        return BORDER_BROKEN;
    if (border->in.partial + frame->payload.len > border->max_message)
        return BORDER_TOO_BIG;
    flow_count(&border->in, frame);
    return BORDER_PASS;
}

bool border_admit_credit(struct border *border, const struct frame *frame, uint32_t *pass_on)
{
    struct span payload = frame->payload;
    uint32_t bytes;
    if (!span_take_u32(&payload, &bytes) || payload.len ||
        border->out.credit + bytes > CHANNEL_WINDOW)
        return false;
    border->out.credit += bytes;
    border->earned += bytes;
    *pass_on = border->earned >= CHANNEL_CREDIT_STEP ? border->earned : 0;
    border->earned -= *pass_on;
    return true;
}

void border_note(struct border *border, const struct frame *frame)
{
    struct span payload = frame->payload;
    uint32_t bytes;
    if (frame->type == FRAME_CREDIT && span_take_u32(&payload, &bytes))
        border->in.credit += bytes;
    else if (frame->type == FRAME_PART || frame->type == FRAME_MESSAGE)
        flow_count(&border->out, frame);
}
