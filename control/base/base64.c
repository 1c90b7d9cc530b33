#include "base/base64.h"

#include <stdlib.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buf *out, struct span bytes)
{
    char *to = buf_reserve(out, bytes.len / 3 * 4 + 3);
    uint32_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        bits = bits << 8 | (unsigned char)bytes.data[i];
        for (held += 8; held >= 6; held -= 6)
            *to++ = alphabet[bits >> (held - 6) & 63];
    }
    if (held)
        *to++ = alphabet[bits << (6 - held) & 63];
    out->len = (size_t)(to - out->data);
}

bool base64_decode(struct buf *out, struct span text)
{
    static _Thread_local unsigned char digit_plus_one[256];
    if (!digit_plus_one['A'])
        for (unsigned char i = 0; i < 64; i++)
            digit_plus_one[(unsigned char)alphabet[i]] = i + 1;

    if (text.len && text.len % 4 == 0 && text.data[text.len - 1] == '=')
        text.len -= text.data[text.len - 2] == '=' ? 2 : 1;
    if (text.len % 4 == 1)
        return false;
    char *to = buf_reserve(out, text.len / 4 * 3 + 2);
    uint32_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = digit_plus_one[(unsigned char)text.data[i]];
        if (!digit)
            return false;
        bits = bits << 6 | (digit - 1);
        if ((held += 6) >= 8)
            *to++ = (char)(bits >> (held -= 8));
    }
    out->len = (size_t)(to - out->data);
    return true;
}

void base64url_encode(struct buf *out, struct span bytes)
{
    size_t i = out->len;
    for (base64_encode(out, bytes); i < out->len; i++)
        if (out->data[i] == '+' || out->data[i] == '/')
            out->data[i] = out->data[i] == '+' ? '-' : '_';
}

bool base64url_decode(struct buf *out, struct span text)
{
    char *standard = span_dup(text);
    for (size_t i = 0; i < text.len; i++)
        if (standard[i] == '-' || standard[i] == '_')
            standard[i] = standard[i] == '-' ? '+' : '/';
    bool ok = text.len && base64_decode(out, (struct span){ standard, text.len });
    free(standard);
    return ok;
}
