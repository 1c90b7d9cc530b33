#include "base/buf.h"

#include <stdlib.h>

enum { SMALLEST = 48, KEEP_WHEN_EMPTY = 16 * 1024, DOUBLE_UP_TO = 1024 * 1024 };

static char *allocation(const struct buf *buf)
{
    return buf->data ? buf->data - buf->consumed : NULL;
}

void buf_free(struct buf *buf)
{
    free(allocation(buf));
    *buf = (struct buf){ 0 };
}

/* Large buffers grow gently: an actor's spare room counts against its memory limit. */
static size_t room_for(size_t len, size_t extra)
{
    size_t needed = len + extra;
    return needed < DOUBLE_UP_TO ? needed + len + SMALLEST : needed + needed / 16;
}

size_t buf_next_room(const struct buf *buf)
{
    return room_for(buf->room, 0);
}

void buf_grow(struct buf *buf, size_t extra)
{
    char *base = allocation(buf);
    /* Sliding only once as much was consumed as remains keeps a long queue's cost linear. */
    if (base && buf->consumed >= buf->len) {
        memmove(base, buf->data, buf->len);
        *buf = (struct buf){ base, buf->len, buf->room + buf->consumed, 0 };
        if (extra <= buf->room - buf->len)
            return;
    }
    if (extra > SIZE_MAX / 4)
        abort();
    size_t room = room_for(buf->len, extra);
    base = xrealloc(base, buf->consumed + room);
    buf->data = base + buf->consumed;
    buf->room = room;
}

void buf_consume(struct buf *buf, size_t len)
{
    if (!len)
        return;
    buf->data += len;
    buf->len -= len;
    buf->room -= len;
    buf->consumed += len;
    if (!buf->len)
        *buf = (struct buf){ allocation(buf), 0, buf->room + buf->consumed, 0 };
}

void buf_trim(struct buf *buf)
{
    if (!buf->len && buf->room + buf->consumed > KEEP_WHEN_EMPTY)
        buf_free(buf);
}

void buf_put_decimal(struct buf *buf, int64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        digits[--at] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        digits[--at] = '-';
    buf_put(buf, digits + at, sizeof digits - at);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    buf_put_text(buf, text);
    free(text);
}

void buf_put_u16(struct buf *buf, uint16_t value)
{
    buf_put_char(buf, (char)(value >> 8));
    buf_put_char(buf, (char)value);
}

void buf_set_u32(struct buf *buf, size_t offset, uint32_t value)
{
    for (size_t i = 0; i < 4; i++)
        buf->data[offset + i] = (char)(value >> (24 - 8 * i));
}

void buf_put_u32(struct buf *buf, uint32_t value)
{
    buf_reserve(buf, 4);
    buf_set_u32(buf, buf->len, value);
    buf->len += 4;
}

void buf_put_item(struct buf *buf, struct span item)
{
    buf_put_u32(buf, (uint32_t)item.len);
    buf_put_span(buf, item);
}

const char *buf_cstring(struct buf *buf)
{
    *buf_reserve(buf, 1) = '\0';
    return buf->data;
}
