#include "base/utf8.h"

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t utf8_char_size(struct span text)
{
    if (!text.len)
        return 0;
    const unsigned char *bytes = (const unsigned char *)text.data;
    unsigned lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc2 || lead > 0xf4 || size > text.len)
        return 0;
    for (size_t i = 1; i < size; i++)
        if (!is_continuation(text.data[i]))
            return 0;
    bool overlong = (lead == 0xe0 && bytes[1] < 0xa0) || (lead == 0xf0 && bytes[1] < 0x90);
    bool excluded = (lead == 0xed && bytes[1] > 0x9f) || (lead == 0xf4 && bytes[1] > 0x8f);
    return overlong || excluded ? 0 : size;
}

bool utf8_valid(struct span text)
{
    for (size_t at = 0, size; at < text.len; at += size) {
        bool ascii = (unsigned char)text.data[at] < 0x80;
        size = ascii ? 1 : utf8_char_size((struct span){ text.data + at, text.len - at });
        if (!size)
            return false;
    }
    return true;
}

struct span utf8_prefix(struct span text, size_t max)
{
    if (text.len <= max)
        return text;
    while (max && is_continuation(text.data[max]))
        max--;
    return (struct span){ text.data, max };
}

void utf8_put(struct buf *out, uint32_t code_point)
{
    static const unsigned char leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
    int more = (code_point > 0x7f) + (code_point > 0x7ff) + (code_point > 0xffff);
    buf_put_char(out, (char)(leads[more] | code_point >> (6 * more)));
    while (more--)
        buf_put_char(out, (char)(0x80 | (code_point >> (6 * more) & 0x3f)));
}

void utf8_put_repaired(struct buf *out, struct span text)
{
    while (text.len) {
        size_t size = utf8_char_size(text);
        struct span character = { 0 };
        span_take(&text, size ? size : 1, &character);
        buf_put_span(out, size ? character : SPAN("\xef\xbf\xbd"));
    }
}
