#include "base/frame.h"

#include "base/utf8.h"

enum { CLOSE_REASON_MAX = 4096 };

enum frame_status frame_take(struct buf *in, size_t max, struct frame *out)
{
    struct span rest = buf_span(in);
    uint32_t len;
    if (!span_take_u32(&rest, &len))
        return FRAME_MORE;
    if (len > max)
        return FRAME_BAD;
    if (!span_take_u8(&rest, &out->type) || !span_take_u32(&rest, &out->channel) ||
        !span_take(&rest, len, &out->payload))
        return FRAME_MORE;
    buf_consume(in, FRAME_HEADER_SIZE + (size_t)len);
    return FRAME_OK;
}

size_t frame_begin(struct buf *out, enum frame_type type, uint32_t channel)
{
    size_t begun = out->len;
    buf_put_u32(out, 0);
    buf_put_char(out, (char)type);
    buf_put_u32(out, channel);
    return begun;
}

void frame_end(struct buf *out, size_t begun)
{
    buf_set_u32(out, begun, (uint32_t)(out->len - begun - FRAME_HEADER_SIZE));
}

void frame_put(struct buf *out, enum frame_type type, uint32_t channel, struct span payload)
{
    size_t begun = frame_begin(out, type, channel);
    buf_put_span(out, payload);
    frame_end(out, begun);
}

void frame_put_credit(struct buf *out, uint32_t channel, uint32_t bytes)
{
    size_t begun = frame_begin(out, FRAME_CREDIT, channel);
    buf_put_u32(out, bytes);
    frame_end(out, begun);
}

void frame_put_close(struct buf *out, uint32_t channel, uint16_t code, struct span reason)
{
    size_t begun = frame_begin(out, FRAME_CLOSE, channel);
    buf_put_u16(out, code);
    buf_put_span(out, utf8_prefix(reason, CLOSE_REASON_MAX));
    frame_end(out, begun);
}

void field_put(struct buf *out, const char *name, struct span value)
{
    buf_put_item(out, span_of(name));
    buf_put_item(out, value);
}

void field_put_number(struct buf *out, const char *name, uint64_t value)
{
    buf_put_item(out, span_of(name));
    size_t begun = out->len;
    buf_put_u32(out, 0);
    buf_put_decimal(out, (int64_t)value);
    buf_set_u32(out, begun, (uint32_t)(out->len - begun - 4));
}

bool field_take(struct span *fields, struct span *name, struct span *value)
{
    struct span rest = *fields;
    if (!span_take_item(&rest, name) || !span_take_item(&rest, value))
        return false;
    *fields = rest;
    return true;
}

bool field_find(struct span fields, const char *name, struct span *value)
{
    struct span key, found;
    while (field_take(&fields, &key, &found)) {
        if (!span_is(key, name))
            continue;
        if (value)
            *value = found;
        return true;
    }
    return false;
}

bool field_find_number(struct span fields, const char *name, uint64_t *value)
{
    struct span text;
    return field_find(fields, name, &text) && span_to_u64(text, value);
}
