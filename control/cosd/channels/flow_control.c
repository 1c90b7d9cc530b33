#include "cosd/channels/flow_control.h"

void flow_init(struct flow_control *flow, size_t max_message)
{
    *flow = (struct flow_control){ .in.credit = CHANNEL_WINDOW,
                                   .out.credit = CHANNEL_WINDOW,
                                   .max_message = max_message };
}

static void flow_count(struct flow_direction *direction, const struct frame *frame)
{
    direction->credit -= (int64_t)frame_cost(frame->payload);
    direction->mid_message = frame->type == FRAME_PART;
    direction->partial = direction->mid_message ? direction->partial + frame->payload.len : 0;
    direction->messages += !direction->mid_message;
}

enum flow_verdict flow_admit(struct flow_control *flow, const struct frame *frame)
{
    if (flow->in.credit <= 0 || frame->payload.len > CHANNEL_PIECE_MAX)
        return FLOW_BROKEN;
    if (flow->in.partial + frame->payload.len > flow->max_message)
        return FLOW_TOO_BIG;
    flow_count(&flow->in, frame);
    return FLOW_PASS;
}

bool flow_admit_credit(struct flow_control *flow, const struct frame *frame, uint32_t *pass_on)
{
    struct span payload = frame->payload;
    uint32_t bytes;
    if (!span_take_u32(&payload, &bytes) || payload.len ||
        flow->out.credit + bytes > CHANNEL_WINDOW)
        return false;
    flow->out.credit += bytes;
    flow->earned += bytes;
    *pass_on = flow->earned >= CHANNEL_CREDIT_STEP ? flow->earned : 0;
    flow->earned -= *pass_on;
    return true;
}

void flow_note(struct flow_control *flow, const struct frame *frame)
{
    struct span payload = frame->payload;
    uint32_t bytes;
    if (frame->type == FRAME_CREDIT && span_take_u32(&payload, &bytes))
        flow->in.credit += bytes;
    else if (frame->type == FRAME_PART || frame->type == FRAME_MESSAGE)
        flow_count(&flow->out, frame);
}
