/* "native:bytes": conversions between strings and bytes, and random bytes. */
#include <errno.h>
#include <sys/random.h>
#include <unicode/utf8.h>

#include "actor/engine/natives.h"
#include "base/utf8.h"

/* What `make` makes of `result`; or undefined, unless `ok`. Frees `result`. */
static JSValueRef finish(bool ok, JSValueRef (*make)(struct span), struct buf *result)
{
    JSValueRef value = ok ? make(buf_span(result)) : js_undefined;
    buf_free(result);
    return value;
}

/* js_put_text() gives a lone surrogate three bytes that UTF-8 forbids; U+FFFD is as long. */
static JSValueRef encode_utf8(const JSValueRef *argv)
{
    static const char replacement[] = { '\xef', '\xbf', '\xbd' };
    struct buf text = { 0 };
    if (!js_put_text(&text, argv[0]))
        return NULL;
    for (size_t i = 0; i + 2 < text.len; i++)
        if ((uint8_t)text.data[i] == 0xed && (uint8_t)text.data[i + 1] >= 0xa0)
            memcpy(text.data + i, replacement, sizeof replacement);
    return finish(true, js_new_bytes, &text);
}

/* As the Encoding Standard asks, an unfinished character becomes one U+FFFD, not one a byte. */
static JSValueRef decode_utf8(const JSValueRef *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return NULL;
    if (utf8_valid(bytes))
        return js_new_string(bytes);
    if (js_get_bool(argv[1]))
        return js_undefined;
    struct buf text = { 0 };
    for (size_t at = 0; at < bytes.len;) {
        UChar32 code;
        U8_NEXT_OR_FFFD((const uint8_t *)bytes.data, at, bytes.len, code);
        utf8_put(&text, (uint32_t)code);
    }
    return finish(true, js_new_string, &text);
}

static JSValueRef unfinished_utf8(const JSValueRef *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return NULL;
    const uint8_t *data = (const uint8_t *)bytes.data;
    ptrdiff_t whole = (ptrdiff_t)bytes.len;
    U8_TRUNCATE_IF_INCOMPLETE(data, 0, whole);
    return js_new_number((double)(bytes.len - (size_t)whole));
}

static JSValueRef encode_latin1(const JSValueRef *argv)
{
    struct buf text = { 0 };
    if (!js_put_text(&text, argv[0]))
        return NULL;
    size_t count = 0;
    UChar32 code = 0;
    for (size_t at = 0; at < text.len && code <= 0xff;) {
        U8_NEXT_UNSAFE(text.data, at, code);
        text.data[count++] = (char)code;
    }
    text.len = count;
    return finish(code <= 0xff, js_new_bytes, &text);
}

static JSValueRef decode_latin1(const JSValueRef *argv)
{
    struct span bytes;
    if (!js_get_bytes(argv[0], &bytes))
        return NULL;
    struct buf text = { 0 };
    buf_reserve(&text, bytes.len);
    for (size_t i = 0; i < bytes.len; i++)
        utf8_put(&text, (uint8_t)bytes.data[i]);
    return finish(true, js_new_string, &text);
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
    { "encodeUtf8", encode_utf8 },         { "encodeLatin1", encode_latin1 },
    { "decodeUtf8", decode_utf8 },         { "decodeLatin1", decode_latin1 },
    { "unfinishedUtf8", unfinished_utf8 }, { "fillRandom", fill_random },
};

const struct native bytes_native = { "bytes", functions, COUNT_OF(functions), NULL };
