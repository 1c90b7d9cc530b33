#include "base/harmless.h"

#include "base/utf8.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

static uint32_t take_code_point(struct span *text)
{
    size_t size = utf8_char_size(*text);
    struct span bytes;
    if (!span_take(text, size ? size : 1, &bytes) || !size)
        return REPLACEMENT_CHARACTER;
    uint32_t code = (uint8_t)bytes.data[0];
    if (size > 1)
        code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++)
        code = code << 6 | (bytes.data[i] & 0x3f);
    return code;
}

/* The last two ranges break lines or reorder what follows them. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void put_character(struct buf *out, uint32_t code)
{
    if (code == '\n')
        buf_put_text(out, "\\n");
    else if (code == '\t')
        buf_put_text(out, "\\t");
    else if (is_control(code))
        buf_printf(out, "\\u%04x", code);
    else
        utf8_put(out, code);
}

void put_harmless(struct buf *out, struct span text)
{
    while (text.len)
        put_character(out, take_code_point(&text));
}

void put_harmless_lines(struct buf *out, struct span text)
{
    while (text.len) {
        if (span_take_prefix(&text, "\n") || span_take_prefix(&text, "\r\n"))
            buf_put_text(out, text.len ? "\n    " : "");
        else if (span_take_prefix(&text, "\t"))
            buf_put_char(out, '\t');
        else
            put_character(out, take_code_point(&text));
    }
}

void put_json_string(struct buf *out, struct span text)
{
    buf_put_char(out, '"');
    while (text.len) {
        uint32_t code = take_code_point(&text);
        if (code == '"' || code == '\\')
            buf_put_char(out, '\\');
        put_character(out, code);
    }
    buf_put_char(out, '"');
}
