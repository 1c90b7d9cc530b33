#include <math.h>

#include "actor/engine/natives.h"
#include "actor/engine/tape.h"
#include "actor/storage/value.h"
#include "rpc/decimal.h"
#include "rpc/wire.h"

enum { VERSION = 1, PLAIN_DEPTH_MAX = 64 };

/* These are stored: they never change. js/lib/values/format.ts has them all. */
enum tag {
    TAG_END = 0,
    TAG_NULL = 2,
    TAG_FALSE = 3,
    TAG_TRUE = 4,
    TAG_INTEGER = 5,
    TAG_DOUBLE = 6,
    TAG_BIGINT = 7,
    TAG_STRING = 8,
    TAG_REFERENCE = 9,
    TAG_OBJECT = 16,
    TAG_ARRAY = 17,
    TAG_SPARSE_ARRAY = 18,
    TAG_BUFFER = 19,
};

static bool take_count(struct span *in, uint32_t *count)
{
    uint64_t sum = 0;
    uint8_t byte;
    for (unsigned shift = 0; shift < 35 && span_take_u8(in, &byte); shift += 7) {
        sum |= (uint64_t)(byte & 0x7f) << shift;
        *count = (uint32_t)sum;
        if (byte < 0x80)
            return sum <= UINT32_MAX;
    }
    return false;
}

static bool take_bytes(struct span *in, struct span *bytes)
{
    uint32_t len;
    return take_count(in, &len) && span_take(in, len, bytes);
}

static bool take_tag(struct span *in, enum tag tag)
{
    struct span taken;
    return in->len && in->data[0] == (char)tag && span_take(in, 1, &taken);
}

static bool put_string(struct buf *json, struct span *in)
{
    struct span text;
    if (!take_bytes(in, &text))
        return false;
    wire_put_string(json, text);
    return true;
}

static bool put_integer(struct buf *json, struct span *in)
{
    uint32_t count;
    if (!take_count(in, &count))
        return false;
    buf_put_decimal(json, count & 1 ? -(int64_t)(count >> 1) - 1 : count >> 1);
    return true;
}

/* NaN becomes null, unless `plain`. */
static bool put_double(struct buf *json, struct span *in, bool plain)
{
    uint32_t high, low;
    if (!span_take_u32(in, &high) || !span_take_u32(in, &low))
        return false;
    uint64_t bits = (uint64_t)high << 32 | low;
    double number;
    memcpy(&number, &bits, sizeof number);
    value_put_number(json, number);
    return !plain || !isnan(number);
}

void value_put_number(struct buf *json, double number)
{
    if (!isfinite(number))
        buf_put_text(json, isnan(number) ? "null" : number > 0 ? "1e999" : "-1e999");
    else if (number == 0 && signbit(number))
        buf_put_text(json, "-0");
    else if (!decimal_put(json, number))
        buf_printf(json, "%.17g", number);
}

static bool put_plain(struct buf *json, struct span *in, unsigned depth);

static bool put_members(struct buf *json, struct span *in, unsigned depth)
{
    buf_put_char(json, '{');
    for (bool first = true; !take_tag(in, TAG_END); first = false) {
        if (!first)
            buf_put_char(json, ',');
        if (!take_tag(in, TAG_STRING) || !put_string(json, in))
            return false;
        buf_put_char(json, ':');
        if (!put_plain(json, in, depth))
            return false;
    }
    buf_put_char(json, '}');
    return true;
}

static bool put_elements(struct buf *json, struct span *in, unsigned depth)
{
    uint32_t length;
    if (!take_count(in, &length))
        return false;
    buf_put_char(json, '[');
    for (uint32_t i = 0; i < length; i++) {
        if (i)
            buf_put_char(json, ',');
        if (!put_plain(json, in, depth))
            return false;
    }
    buf_put_char(json, ']');
    return take_tag(in, TAG_END);
}

static bool put_plain(struct buf *json, struct span *in, unsigned depth)
{
    uint8_t tag;
    if (depth == PLAIN_DEPTH_MAX || !span_take_u8(in, &tag))
        return false;
    switch (tag) {
    case TAG_NULL:
    case TAG_FALSE:
    case TAG_TRUE:
        buf_put_text(json, tag == TAG_NULL ? "null" : tag == TAG_TRUE ? "true" : "false");
        return true;
    case TAG_INTEGER:
        return put_integer(json, in);
    case TAG_DOUBLE:
        return put_double(json, in, true);
    case TAG_STRING:
        return put_string(json, in);
    case TAG_OBJECT:
        return put_members(json, in, depth + 1);
    default:
        return tag == TAG_ARRAY && put_elements(json, in, depth + 1);
    }
}

bool value_put_json(struct buf *json, struct span bytes)
{
    size_t before = json->len;
    if (take_tag(&bytes, (enum tag)VERSION) && put_plain(json, &bytes, 0) && !bytes.len)
        return true;
    json->len = before;
    return false;
}

/* A tag's number, and then what it is followed by at once. A buffer's is its place in `buffers`. */
static bool put_token(struct buf *json, struct span *in, uint8_t tag, JSValueRef buffers)
{
    struct span bytes;
    uint32_t count = 0;
    buf_put_decimal(json, tag);
    buf_put_char(json, ',');
    if (tag == TAG_INTEGER)
        return put_integer(json, in);
    if (tag == TAG_DOUBLE)
        return put_double(json, in, false);
    if (tag == TAG_STRING || tag == TAG_BIGINT)
        return put_string(json, in);
    if (tag == TAG_BUFFER) {
        if (!take_bytes(in, &bytes))
            return false;
        count = (uint32_t)js_get_length(buffers);
        js_set_at(buffers, count, js_new_buffer(bytes));
    } else if (tag == TAG_REFERENCE || tag == TAG_ARRAY || tag == TAG_SPARSE_ARRAY) {
        if (!take_count(in, &count))
            return false;
    }
    buf_put_decimal(json, count);
    return true;
}

JSValueRef value_decode(struct span bytes)
{
    struct buf json = { 0 };
    if (value_put_json(&json, bytes))
        return js_parse(&json);

    uint8_t tag;
    bool ok = span_take_u8(&bytes, &tag);
    if (ok && tag != VERSION) {
        buf_free(&json);
        return js_throw("Error", "A stored value is in format %u, which this version cannot read.",
                        tag);
    }
    JSValueRef buffers = js_new_array();
    buf_put_char(&json, '[');
    while (ok && span_take_u8(&bytes, &tag)) {
        ok = put_token(&json, &bytes, tag, buffers);
        buf_put_text(&json, bytes.len ? "," : "");
    }
    buf_put_char(&json, ']');
    if (!ok) {
        buf_free(&json);
        return js_throw("Error", "A stored value is damaged.");
    }
    JSValueRef tokens = js_parse(&json);
    return tokens ? library_call("lib:values", "build", ARGUMENTS(tokens, buffers)) : NULL;
}

static JSValueRef decode(const JSValueRef *argv)
{
    return value_decode(tape_read(argv[0], argv[1]));
}

static const struct native_function functions[] = { { "decode", decode } };

const struct native values_native = { "values", functions, COUNT_OF(functions), NULL };
