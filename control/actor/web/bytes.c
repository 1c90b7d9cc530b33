/* "native:bytes": conversions between strings and bytes, and random bytes. It needs no library. */
#include <errno.h>
#include <sys/random.h>

#include "actor/web/natives.h"
#include "base/base64.h"
#include "base/utf8.h"

#define REPLACEMENT SPAN("\xef\xbf\xbd")

/* Returns false if the input cannot be converted. */
typedef bool converter(struct buf *out, struct span in);

/* QuickJS gives a lone surrogate three bytes that UTF-8 forbids; U+FFFD is as long. */
static bool encode_utf8(struct buf *out, struct span text)
{
    buf_put_span(out, text);
    for (size_t i = 0; i + 2 < out->len; i++)
        if ((uint8_t)out->data[i] == 0xed && (uint8_t)out->data[i + 1] >= 0xa0)
            memcpy(out->data + i, REPLACEMENT.data, REPLACEMENT.len);
    return true;
}

/* How many bytes at the front of ill-formed `bytes` could have begun a character. */
static size_t unfinished_size(struct span bytes)
{
    static const char endings[] = { '\x80', '\xa0' };
    for (size_t size = bytes.len < 3 ? bytes.len : 3; size; size--) {
        for (size_t i = 0; i < COUNT_OF(endings); i++) {
            char finished[4];
            memset(finished, endings[i], sizeof finished);
            memcpy(finished, bytes.data, size);
            if (utf8_char_size((struct span){ finished, sizeof finished }) > size)
                return size;
        }
    }
    return 0;
}

/* As the Encoding Standard asks, an unfinished character becomes one U+FFFD, not one a byte. */
static bool repair_utf8(struct buf *out, struct span bytes)
{
    while (bytes.len) {
        struct span piece = { 0 };
        size_t size = utf8_char_size(bytes);
        size_t bad = size ? 0 : unfinished_size(bytes);
        span_take(&bytes, size ? size : bad ? bad : 1, &piece);
        buf_put_span(out, size ? piece : REPLACEMENT);
    }
    return true;
}

static bool encode_latin1(struct buf *out, struct span text)
{
    for (uint8_t lead, rest; span_take_u8(&text, &lead);) {
        if (lead < 0x80)
            buf_put_char(out, (char)lead);
        else if (lead <= 0xc3 && span_take_u8(&text, &rest))
            buf_put_char(out, (char)(lead << 6 | (rest & 0x3f)));
        else
            return false;
    }
    return true;
}

static bool decode_latin1(struct buf *out, struct span bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        utf8_put(out, (uint8_t)bytes.data[i]);
    return true;
}

static bool to_base64(struct buf *out, struct span bytes)
{
    base64_encode(out, bytes);
    while (out->len % 4)
        buf_put_char(out, '=');
    return true;
}

static bool from_base64(struct buf *out, struct span text)
{
    struct buf digits = { 0 };
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (c != ' ' && c != '\t' && c != '\n' && c != '\f' && c != '\r')
            buf_put_char(&digits, c);
    }
    bool ok = base64_decode(out, buf_span(&digits));
    buf_free(&digits);
    return ok;
}

static bool to_hex(struct buf *out, struct span bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.len; i++) {
        buf_put_char(out, digits[(uint8_t)bytes.data[i] >> 4]);
        buf_put_char(out, digits[bytes.data[i] & 15]);
    }
    return true;
}

enum { UTF8, LATIN1, BASE64, HEX };

static JSValue convert(converter *run, struct span in, JSValue (*make)(struct span))
{
    struct buf out = { 0 };
    buf_reserve(&out, in.len);
    JSValue result = run(&out, in) ? make(buf_span(&out)) : JS_UNDEFINED;
    buf_free(&out);
    return result;
}

static JSValue string_to_bytes(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                               int form)
{
    static converter *const converters[] = { encode_utf8, encode_latin1, from_base64 };
    struct span text;
    if (!js_get_text(argv[0], &text))
        return JS_EXCEPTION;
    JSValue result = convert(converters[form], text, js_new_bytes);
    js_free_text(text);
    return result;
}

static JSValue bytes_to_string(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                               int form)
{
    static converter *const converters[] = { repair_utf8, decode_latin1, to_base64, to_hex };
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return JS_EXCEPTION;
    if (form == UTF8 && utf8_valid(bytes))
        return js_new_string(bytes);
    if (form == UTF8 && argc > 1 && JS_ToBool(ctx, argv[1]))
        return JS_UNDEFINED;
    return convert(converters[form], bytes, js_new_string);
}

static JSValue unfinished_utf8(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return JS_EXCEPTION;
    for (size_t size = 1; size <= 3 && size <= bytes.len; size++)
        if (unfinished_size((struct span){ bytes.data + bytes.len - size, size }) == size)
            return JS_NewInt32(ctx, (int32_t)size);
    return JS_NewInt32(ctx, 0);
}

static JSValue fill_random(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return JS_EXCEPTION;
    for (size_t done = 0; done < bytes.len;) {
        ssize_t got = getrandom((char *)bytes.data + done, bytes.len - done, 0);
        if (got < 0 && errno != EINTR)
            return js_throw("Error", "No random bytes: %s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return JS_DupValue(ctx, argv[0]);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_MAGIC_DEF("encodeUtf8", 1, string_to_bytes, UTF8),
    JS_CFUNC_MAGIC_DEF("encodeLatin1", 1, string_to_bytes, LATIN1),
    JS_CFUNC_MAGIC_DEF("fromBase64", 1, string_to_bytes, BASE64),
    JS_CFUNC_MAGIC_DEF("decodeUtf8", 1, bytes_to_string, UTF8),
    JS_CFUNC_MAGIC_DEF("decodeLatin1", 1, bytes_to_string, LATIN1),
    JS_CFUNC_MAGIC_DEF("toBase64", 1, bytes_to_string, BASE64),
    JS_CFUNC_MAGIC_DEF("toHex", 1, bytes_to_string, HEX),
    JS_CFUNC_DEF("unfinishedUtf8", 1, unfinished_utf8),
    JS_CFUNC_DEF("fillRandom", 1, fill_random),
};

const struct native bytes_native = { "bytes", functions, COUNT_OF(functions), NULL };
