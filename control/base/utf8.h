#ifndef COS_BASE_UTF8_H
#define COS_BASE_UTF8_H

#include "base/buf.h"

/* The size of the well-formed character at the front of `text`, or 0. Surrogates are not. */
size_t utf8_char_size(struct span text);

bool utf8_valid(struct span text);

/* At most `max` bytes, not ending inside a character. */
struct span utf8_prefix(struct span text, size_t max);

/* Encodes surrogates too, which is how an actor keeps the lone ones. */
void utf8_put(struct buf *out, uint32_t code_point);

/* Copies `text` with U+FFFD in place of each byte that is not well-formed. */
void utf8_put_repaired(struct buf *out, struct span text);

#endif
