/*
 * A cursor over JSON text that builds no tree. Each reader skips white space, then takes one token
 * from the front of `in` or returns false; after a failure inside a token, `in` is of no more use.
 */
#ifndef COS_RPC_WIRE_H
#define COS_RPC_WIRE_H

#include "base/buf.h"

/* Stands for a capability in a payload's text. JSON allows this byte nowhere, so none is forged. */
#define WIRE_SLOT '\x01'

/* For text that was checked on its way in: deeper than any limit, yet safe for the stack. */
enum { WIRE_DEPTH_MAX = 8192 };

/* The next byte, without taking it; 0 at the end. */
static inline char wire_peek(struct span *in)
{
    for (; in->len; in->data++, in->len--) {
        char byte = *in->data;
        if (byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r'))
            return byte;
    }
    return 0;
}

static inline bool wire_take(struct span *in, char punctuation)
{
    if (wire_peek(in) != punctuation || !in->len)
        return false;
    in->data++;
    in->len--;
    return true;
}

/* `raw` is what stood between the quotes: checked, but still escaped. */
bool wire_take_string(struct span *in, struct span *raw);
bool wire_take_number(struct span *in, struct span *digits);
bool wire_take_integer(struct span *in, int64_t *out); /* of at most 15 digits */

/* Inside a string: goes on to its closing quote, or to what is wrong or incomplete. */
void wire_skip_characters(struct span *in);

/* wire_take_string() where that has already gone over the first `known` bytes of the contents. */
bool wire_take_known_string(struct span *in, size_t known, struct span *raw);

/* Any one value, slots included, nested at most `depth` deep. */
bool wire_take_value(struct span *in, size_t depth, struct span *text);

/* A string that wire_take_string() accepted, as UTF-8. It may point into `scratch`. */
struct span wire_unescape(struct span raw, struct buf *scratch);

/* Writes a quoted string. Encoded lone surrogates are escaped; other bad bytes become U+FFFD. */
void wire_put_string(struct buf *out, struct span text);

#endif
