/*
 * A growing queue of bytes: written at the back, consumed from the front. All zeros is an empty
 * one. It has no bound of its own; its owner states one. A write may move `data`.
 */
#ifndef COS_BASE_BUF_H
#define COS_BASE_BUF_H

#include "base/alloc.h"
#include "base/span.h"

struct buf {
    char *data;      /* the first byte not yet consumed */
    size_t len;      /* may be lowered to undo writes, or raised after buf_reserve() */
    size_t room;     /* allocated from `data` onwards */
    size_t consumed; /* allocated before `data` */
};

void buf_free(struct buf *buf); /* leaves it empty and usable */
void buf_grow(struct buf *buf, size_t extra);
size_t buf_next_room(const struct buf *buf); /* about its size once it has filled and grown */

/* Drops `len` bytes from the front. They stay readable until the next write. */
void buf_consume(struct buf *buf, size_t len);

/* Gives back the memory of a large buffer that has become empty. */
void buf_trim(struct buf *buf);

static inline struct span buf_span(const struct buf *buf)
{
    return (struct span){ buf->data, buf->len };
}

/* Returns room for `extra` bytes at the back, without counting them as written. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
    if (!buf->data || extra > buf->room - buf->len)
        buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void buf_put(struct buf *buf, const void *bytes, size_t len)
{
    if (len)
        memcpy(buf_reserve(buf, len), bytes, len);
    buf->len += len;
}

static inline void buf_put_char(struct buf *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf->len++;
}

static inline void buf_put_span(struct buf *buf, struct span span)
{
    buf_put(buf, span.data, span.len);
}

static inline void buf_put_text(struct buf *buf, const char *text)
{
    buf_put(buf, text, strlen(text));
}

void buf_put_decimal(struct buf *buf, int64_t value);
PRINTF_LIKE(2, 3) void buf_printf(struct buf *buf, const char *format, ...);

/* Big-endian, as the span_take_ functions read them. */
void buf_put_u16(struct buf *buf, uint16_t value);
void buf_put_u32(struct buf *buf, uint32_t value);
void buf_set_u32(struct buf *buf, size_t offset, uint32_t value);
void buf_put_item(struct buf *buf, struct span item);

/* The contents, followed by a NUL that `len` does not count. */
const char *buf_cstring(struct buf *buf);

#endif
