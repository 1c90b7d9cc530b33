/* Borrowed bytes, and the checked reads through which all wire data is taken. */
#ifndef COS_BASE_SPAN_H
#define COS_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *data;
    size_t len;
};

#define SPAN(literal) ((struct span){ "" literal, sizeof(literal) - 1 })
/* For "%.*s". */
#define SPAN_ARGS(span) (int)(span).len, (span).data

static inline struct span span_of(const char *text)
{
    return (struct span){ text, strlen(text) };
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

/* Byte order, like memcmp; a prefix sorts first. */
int span_compare(struct span a, struct span b);

/* A NUL-terminated copy, which the caller frees. */
char *span_dup(struct span span);

/* Decimal digits and nothing else. */
bool span_to_u64(struct span span, uint64_t *out);

/* Each takes from the front of `in`, or returns false and leaves it as it was. */
bool span_take(struct span *in, size_t len, struct span *out);
bool span_take_prefix(struct span *in, const char *prefix);
bool span_take_u8(struct span *in, uint8_t *out);
bool span_take_u16(struct span *in, uint16_t *out);
bool span_take_u32(struct span *in, uint32_t *out);
bool span_take_item(struct span *in, struct span *out); /* a u32 length, then that many bytes */

#endif
