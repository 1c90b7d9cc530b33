#include "folder/utf16.h"

#include <iconv.h>

bool utf16_has_mark(struct span bytes)
{
    return span_take_prefix(&bytes, "\xff\xfe") || span_take_prefix(&bytes, "\xfe\xff");
}

bool utf16_convert(struct buf *text)
{
    if (!utf16_has_mark(buf_span(text)))
        return true;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return false;
    struct buf converted = { 0 };
    size_t in_left = text->len, out_left = 2 * text->len;
    char *in = text->data, *out = buf_reserve(&converted, out_left);
    bool ok = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    converted.len = (size_t)(out - converted.data);
    buf_free(text);
    *text = converted;
    return ok;
}
