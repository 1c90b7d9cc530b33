/* "native:bytes": conversions between strings and bytes, and random bytes. It needs no library. */
#include <errno.h>
#include <sys/random.h>

#include "actor/web/natives.h"
#include "base/utf8.h"

#define REPLACEMENT SPAN("\xef\xbf\xbd")

/* Returns false if the input cannot be converted. */
typedef bool converter(struct buf *out, struct span in);

/* js_get_text() gives a lone surrogate three bytes that UTF-8 forbids; U+FFFD is as long. */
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

static JSValueRef convert(converter *run, struct span in, JSValueRef (*make)(struct span))
{
    struct buf out = { 0 };
    buf_reserve(&out, in.len);
    JSValueRef result = run(&out, in) ? make(buf_span(&out)) : js_undefined;
    buf_free(&out);
    return result;
}

static JSValueRef to_bytes(converter *run, JSValueRef string)
{
    struct span text;
    if (!js_get_text(string, &text))
        return NULL;
    JSValueRef result = convert(run, text, js_new_bytes);
    js_free_text(text);
    return result;
}

static JSValueRef to_string(converter *run, JSValueRef source)
{
    struct span bytes;
    return js_get_bytes(source, &bytes) ? convert(run, bytes, js_new_string) : NULL;
}

#define NATIVE(direction, run)                                                                     \
    static JSValueRef native_##run(const JSValueRef *argv)                                         \
    {                                                                                              \
        return direction(run, argv[0]);                                                            \
    }

NATIVE(to_bytes, encode_utf8)
NATIVE(to_bytes, encode_latin1)
NATIVE(to_string, decode_latin1)

static JSValueRef decode_utf8(const JSValueRef *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return NULL;
    if (utf8_valid(bytes))
        return js_new_string(bytes);
    return js_get_bool(argv[1]) ? js_undefined : convert(repair_utf8, bytes, js_new_string);
}

static JSValueRef unfinished_utf8(const JSValueRef *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return NULL;
    for (size_t size = 1; size <= 3 && size <= bytes.len; size++)
        if (unfinished_size((struct span){ bytes.data + bytes.len - size, size }) == size)
            return js_new_number((int32_t)size);
    return js_new_number(0);
}

static JSValueRef fill_random(const JSValueRef *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return NULL;
    for (size_t done = 0; done < bytes.len;) {
        ssize_t got = getrandom((char *)bytes.data + done, bytes.len - done, 0);
        if (got < 0 && errno != EINTR)
            return js_throw("Error", "No random bytes: %s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return argv[0];
}

static const struct native_function functions[] = {
    { "encodeUtf8", native_encode_utf8 },  { "encodeLatin1", native_encode_latin1 },
    { "decodeUtf8", decode_utf8 },         { "decodeLatin1", native_decode_latin1 },
    { "unfinishedUtf8", unfinished_utf8 }, { "fillRandom", fill_random },
};

const struct native bytes_native = { "bytes", functions, COUNT_OF(functions), NULL };
