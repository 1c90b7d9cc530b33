#include "rpc/wire.h"

#include <ctype.h>

#include "base/utf8.h"

/* Each escape letter stands over the byte that it means. */
static const char escape_letters[] = "\"\\/bfnrt";
static const char escaped_bytes[] = "\"\\/\b\f\n\r\t";

static bool take_hex4(struct span *in, uint32_t *out)
{
    struct span digits;
    if (!span_take(in, 4, &digits))
        return false;
    *out = 0;
    for (size_t i = 0; i < 4; i++) {
        unsigned char digit = (unsigned char)digits.data[i];
        if (!isxdigit(digit))
            return false;
        *out = *out << 4 | (digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    return true;
}

/* Takes what follows a backslash, giving a UTF-16 code unit. */
static bool take_escape(struct span *in, uint32_t *unit)
{
    uint8_t letter;
    if (!span_take_u8(in, &letter) || !letter)
        return false;
    const char *known = strchr(escape_letters, letter);
    if (!known)
        return letter == 'u' && take_hex4(in, unit);
    *unit = (unsigned char)escaped_bytes[known - escape_letters];
    return true;
}

void wire_skip_characters(struct span *in)
{
    const char *at = in->data, *end = at + in->len;
    for (;;) {
        while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
            at++;
        *in = (struct span){ at, (size_t)(end - at) };
        if (at == end || *at != '\\')
            return;
        struct span escape = { at + 1, in->len - 1 };
        uint32_t unit;
        if (!take_escape(&escape, &unit))
            return;
        at = escape.data;
    }
}

bool wire_take_known_string(struct span *in, size_t known, struct span *raw)
{
    if (!wire_take(in, '"') || !span_take(in, known, raw))
        return false;
    wire_skip_characters(in);
    raw->len = (size_t)(in->data - raw->data);
    return in->len && *in->data == '"' && wire_take(in, '"');
}

bool wire_take_string(struct span *in, struct span *raw)
{
    return wire_take_known_string(in, 0, raw);
}

static size_t digits_from(struct span text, size_t at)
{
    size_t count = 0;
    while (at + count < text.len && text.data[at + count] >= '0' && text.data[at + count] <= '9')
        count++;
    return count;
}

bool wire_take_number(struct span *in, struct span *digits)
{
    size_t at = wire_peek(in) == '-';
    size_t count = digits_from(*in, at);
    if (!count || (count > 1 && in->data[at] == '0'))
        return false;
    at += count;
    if (at < in->len && in->data[at] == '.') {
        count = digits_from(*in, ++at);
        at += count;
    }
    if (count && at < in->len && (in->data[at] | 0x20) == 'e') {
        at++;
        at += at < in->len && (in->data[at] == '+' || in->data[at] == '-');
        count = digits_from(*in, at);
        at += count;
    }
    return count && span_take(in, at, digits);
}

bool wire_take_integer(struct span *in, int64_t *out)
{
    struct span rest = *in, digits;
    uint64_t magnitude;
    if (!wire_take_number(&rest, &digits))
        return false;
    bool negative = span_take_prefix(&digits, "-");
    if (digits.len > 15 || !span_to_u64(digits, &magnitude))
        return false;
    *out = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    *in = rest;
    return true;
}

static bool skip_members(struct span *in, size_t depth, char close)
{
    if (wire_take(in, close))
        return true;
    struct span ignored;
    do {
        if (close == '}' && !(wire_take_string(in, &ignored) && wire_take(in, ':')))
            return false;
        if (!wire_take_value(in, depth, &ignored))
            return false;
    } while (wire_take(in, ','));
    return wire_take(in, close);
}

bool wire_take_value(struct span *in, size_t depth, struct span *text)
{
    char first = wire_peek(in);
    const char *start = in->data;
    bool ok;
    if (first == '"')
        ok = wire_take_string(in, text);
    else if (first == '[' || first == '{')
        ok = depth && wire_take(in, first) && skip_members(in, depth - 1, first == '[' ? ']' : '}');
    else
        ok = wire_take_number(in, text) || wire_take(in, WIRE_SLOT) ||
             span_take_prefix(in, "true") || span_take_prefix(in, "false") ||
             span_take_prefix(in, "null");
    if (ok)
        *text = (struct span){ start, (size_t)(in->data - start) };
    return ok;
}

struct span wire_unescape(struct span raw, struct buf *scratch)
{
    const char *backslash = raw.len ? memchr(raw.data, '\\', raw.len) : NULL;
    if (!backslash)
        return raw;
    scratch->len = 0;
    buf_reserve(scratch, raw.len);
    for (; backslash; backslash = memchr(raw.data, '\\', raw.len)) {
        struct span plain = { 0 };
        uint32_t unit = 0, low;
        span_take(&raw, (size_t)(backslash - raw.data), &plain);
        buf_put_span(scratch, plain);
        span_take_prefix(&raw, "\\");
        take_escape(&raw, &unit);
        struct span ahead = raw;
        if ((unit & 0xfc00) == 0xd800 && span_take_prefix(&ahead, "\\u") &&
            take_hex4(&ahead, &low) && (low & 0xfc00) == 0xdc00) {
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
            raw = ahead;
        }
        utf8_put(scratch, unit);
    }
    buf_put_span(scratch, raw);
    return buf_span(scratch);
}

/* Escapes what is at the front of `text`, which cannot stand as it is. Returns its size. */
static size_t put_escape(struct buf *out, struct span text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    const char *known = bytes[0] ? strchr(escaped_bytes, bytes[0]) : NULL;
    if (known) {
        buf_put_char(out, '\\');
        buf_put_char(out, escape_letters[known - escaped_bytes]);
        return 1;
    }
    bool surrogate =
        text.len >= 3 && bytes[0] == 0xed && (bytes[1] & 0xe0) == 0xa0 && (bytes[2] & 0xc0) == 0x80;
    unsigned unit = surrogate        ? 0xd000U | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU)
                    : bytes[0] < ' ' ? bytes[0]
                                     : 0xfffd;
    buf_put_text(out, "\\u");
    for (int shift = 12; shift >= 0; shift -= 4)
        buf_put_char(out, "0123456789abcdef"[unit >> shift & 15]);
    return surrogate ? 3 : 1;
}

void wire_put_string(struct buf *out, struct span text)
{
    buf_reserve(out, text.len + 2);
    buf_put_char(out, '"');
    size_t copied = 0;
    for (size_t at = 0; at < text.len;) {
        unsigned char byte = (unsigned char)text.data[at];
        struct span rest = { text.data + at, text.len - at };
        size_t size =
            byte < 0x80 ? byte >= ' ' && byte != '"' && byte != '\\' : utf8_char_size(rest);
        if (!size) {
            buf_put(out, text.data + copied, at - copied);
            size = put_escape(out, rest);
            copied = at + size;
        }
        at += size;
    }
    if (copied < text.len)
        buf_put(out, text.data + copied, text.len - copied);
    buf_put_char(out, '"');
}
