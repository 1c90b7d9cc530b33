#include "cosd/channels/body_end.h"

#include <stdlib.h>

#include "loop/loop.h"

struct body_end {
    struct end end;
    struct span rest;
    void *owned;
    int64_t credit;
    struct task work;
};

static void body_end_work(void *arg)
{
    struct body_end *self = arg;
    while (self->end.peer && self->credit > 0) {
        bool last = self->rest.len <= CHANNEL_PIECE_MAX;
        struct frame frame = { .type = last ? FRAME_MESSAGE : FRAME_PART };
        span_take(&self->rest, last ? self->rest.len : CHANNEL_PIECE_MAX, &frame.payload);
        self->credit -= (int64_t)frame_cost(frame.payload);
        end_send(&self->end, &frame);
        if (last)
            end_send_close(&self->end, CLOSE_NORMAL, SPAN(""));
    }
    if (self->end.peer)
        return;
    task_cancel(&self->work);
    free(self->owned);
    loop_free_later(self);
}

static void body_end_receive(struct end *end, const struct frame *frame)
{
    struct body_end *self = CONTAINER_OF(end, struct body_end, end);
    struct span payload = frame->payload;
    uint32_t bytes;
    if (frame->type == FRAME_CREDIT && span_take_u32(&payload, &bytes))
        self->credit += bytes;
    task_defer(&self->work, body_end_work, self);
}

struct end *body_end_new(struct span body, void *owned)
{
    struct body_end *self = xmalloc(sizeof *self);
    *self = (struct body_end){
        .end.receive = body_end_receive, .rest = body, .owned = owned, .credit = CHANNEL_WINDOW
    };
    task_defer(&self->work, body_end_work, self);
    return &self->end;
}
