#include "cosd/channels/end.h"

#include "base/utf8.h"
#include "rpc/wire.h"

enum { REASON_MAX = 4096 };

void end_join(struct end *a, struct end *b)
{
    a->peer = b;
    b->peer = a;
}

void end_send(struct end *from, const struct frame *frame)
{
    struct end *to = from->peer;
    if (!to)
        return;
    if (frame->type == FRAME_CLOSE)
        from->peer = to->peer = NULL;
    to->receive(to, frame);
}

static void end_send_payload(struct end *from, enum frame_type type, struct buf *payload)
{
    end_send(from, &(struct frame){ .type = type, .payload = buf_span(payload) });
    buf_free(payload);
}

void end_send_credit(struct end *from, uint32_t bytes)
{
    struct buf payload = { 0 };
    buf_put_u32(&payload, bytes);
    end_send_payload(from, FRAME_CREDIT, &payload);
}

void end_send_abort(struct end *from, const char *reason)
{
    struct buf payload = { 0 };
    abort_message_put(&payload, reason);
    end_send_payload(from, FRAME_MESSAGE, &payload);
}

void end_send_close(struct end *from, uint16_t code, struct span reason)
{
    struct buf payload = { 0 };
    buf_put_u16(&payload, code);
    utf8_put_repaired(&payload, utf8_prefix(reason, REASON_MAX));
    end_send_payload(from, FRAME_CLOSE, &payload);
}

void end_discard(struct end *end)
{
    struct end nobody = { .peer = end };
    end_send_close(&nobody, CLOSE_LOST, SPAN(""));
}

void abort_message_put(struct buf *out, const char *reason)
{
    buf_put_text(out, "[\"abort\",[\"error\",\"Error\",");
    wire_put_string(out, utf8_prefix(span_of(reason), REASON_MAX));
    buf_put_text(out, "]]");
}
