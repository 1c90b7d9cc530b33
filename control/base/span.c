#include "base/span.h"

#include "base/alloc.h"

int span_compare(struct span a, struct span b)
{
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

char *span_dup(struct span span)
{
    char *copy = xmalloc(span.len + 1);
    if (span.len)
        memcpy(copy, span.data, span.len);
    copy[span.len] = '\0';
    return copy;
}

bool span_to_u64(struct span span, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < span.len; i++) {
        unsigned digit = (unsigned char)span.data[i] - (unsigned)'0';
        if (digit > 9 || value > (UINT64_MAX - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *out = value;
    return span.len > 0;
}

bool span_take(struct span *in, size_t len, struct span *out)
{
    if (len > in->len)
        return false;
    *out = (struct span){ in->data, len };
    if (len)
        *in = (struct span){ in->data + len, in->len - len };
    return true;
}

bool span_take_prefix(struct span *in, const char *prefix)
{
    struct span rest = *in, head;
    if (!span_take(&rest, strlen(prefix), &head) || !span_is(head, prefix))
        return false;
    *in = rest;
    return true;
}

static bool take_number(struct span *in, size_t size, uint32_t *out)
{
    struct span bytes;
    *out = 0;
    if (!span_take(in, size, &bytes))
        return false;
    for (size_t i = 0; i < size; i++)
        *out = *out << 8 | (unsigned char)bytes.data[i];
    return true;
}

bool span_take_u8(struct span *in, uint8_t *out)
{
    uint32_t value;
    bool ok = take_number(in, 1, &value);
    *out = (uint8_t)value;
    return ok;
}

bool span_take_u16(struct span *in, uint16_t *out)
{
    uint32_t value;
    bool ok = take_number(in, 2, &value);
    *out = (uint16_t)value;
    return ok;
}

bool span_take_u32(struct span *in, uint32_t *out)
{
    return take_number(in, 4, out);
}

bool span_take_item(struct span *in, struct span *out)
{
    struct span rest = *in;
    uint32_t len;
    if (!span_take_u32(&rest, &len) || !span_take(&rest, len, out))
        return false;
    *in = rest;
    return true;
}
