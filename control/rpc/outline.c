#include "rpc/outline.h"

#include "rpc/wire.h"

enum { NOTED_MIN = 32 };

/* Offsets of a string's contents. */
struct stretch {
    uint32_t start, end;
};

void outline_extend(struct outline *outline, struct span message, bool batch)
{
    if (!message.len)
        return;
    struct span in = { message.data + outline->seen, message.len - outline->seen };
    outline->text = message.data;
    for (uint8_t byte;;) {
        if (outline->string)
            wire_skip_characters(&in);
        outline->seen = message.len - in.len;
        /* In a string, anything but its end is an escape that is cut in two, or is wrong. */
        if (!span_take_u8(&in, &byte) || (outline->string && byte != '"'))
            return;
        struct stretch string = { (uint32_t)outline->string, (uint32_t)outline->seen };
        if (string.start && string.end - string.start >= NOTED_MIN)
            buf_put(&outline->strings, &string, sizeof string);
        outline->string = byte == '"' && !string.start ? outline->seen + 1 : 0;
        outline->in_line = batch && byte == '\n' ? 0 : outline->in_line + 1;
        outline->syntax = outline->in_line > outline->syntax ? outline->in_line : outline->syntax;
    }
}

/* How many bytes of the string whose contents begin there need no second look. */
static size_t known_from(struct outline *outline, size_t start)
{
    for (struct stretch next; outline->strings.len; buf_consume(&outline->strings, sizeof next)) {
        memcpy(&next, outline->strings.data, sizeof next);
        if (next.start >= start)
            return next.start == start ? next.end - next.start : 0;
    }
    return start == outline->string ? outline->seen - start : 0;
}

bool outline_take_string(struct outline *outline, struct span *in, struct span *raw)
{
    bool outlined = outline && outline->text && wire_peek(in) == '"';
    size_t known = outlined ? known_from(outline, (size_t)(in->data + 1 - outline->text)) : 0;
    return wire_take_known_string(in, known < in->len ? known : 0, raw);
}

void outline_free(struct outline *outline)
{
    buf_free(&outline->strings);
    *outline = (struct outline){ 0 };
}
