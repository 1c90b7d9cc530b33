/* Text, between UTF-8 and the engine's UTF-16. It keeps Latin-1 in half the room if it is told so.
 */
#include <stdlib.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "actor/engine/internals.h"
#include "base/utf8.h"

static bool is_ascii(struct span text)
{
    uint64_t bits = 0, word;
    size_t at = 0;
    for (; at + sizeof word <= text.len; at += sizeof word)
        bits |= *(uint64_t *)memcpy(&word, text.data + at, sizeof word);
    for (; at < text.len; at++)
        bits |= (uint8_t)text.data[at];
    return !(bits & 0x8080808080808080);
}

/* Writes the character at `*at` as one or two units, and gives how many. */
static size_t take_units(struct span text, size_t *at, JSChar *units)
{
    const uint8_t *bytes = (const uint8_t *)text.data + *at;
    int32_t size = 0, left = text.len - *at < 4 ? (int32_t)(text.len - *at) : 4;
    UChar32 code;
    if (left >= 3 && bytes[0] == 0xed && U8_IS_TRAIL(bytes[1]) && U8_IS_TRAIL(bytes[2]))
        U8_NEXT_UNSAFE(bytes, size, code); /* which lets a surrogate through */
    else
        U8_NEXT_OR_FFFD(bytes, size, left, code);
    *at += (size_t)size;
    size_t count = 0;
    U16_APPEND_UNSAFE(units, count, code);
    return count;
}

static JSValueRef value_of(JSStringRef string)
{
    JSValueRef value = JSValueMakeString(js, string);
    JSStringRelease(string);
    return value;
}

JSValueRef js_new_units(const JSChar *units, size_t count)
{
    return value_of(JSStringCreateWithCharacters(units, count));
}

/* Makes Latin-1 of the units, in place, if that can say them. */
static bool narrow(JSChar *units, size_t count)
{
    JSChar bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= units[i];
    for (size_t i = 0; bits <= 0xff && i < count; i++)
        ((uint8_t *)units)[i] = (uint8_t)units[i];
    return bits <= 0xff;
}

JSValueRef js_new_string(struct span text)
{
    if (is_ascii(text) && !(text.len && memchr(text.data, 0, text.len)))
        return value_of(internals_new_narrow(text));
    JSChar *units = xmalloc(text.len * sizeof *units);
    size_t count = 0;
    for (size_t at = 0; at < text.len;) {
        if ((uint8_t)text.data[at] < 0x80)
            units[count++] = (JSChar)text.data[at++];
        else
            count += take_units(text, &at, units + count);
    }
    JSStringRef string = internals_are_known() && narrow(units, count)
                             ? internals_new_narrow((struct span){ (char *)units, count })
                             : JSStringCreateWithCharacters(units, count);
    free(units);
    return value_of(string);
}

/* Else one accent would have every string in the value take twice the room. */
static void escape_all_but_ascii(struct buf *json)
{
    struct span text = buf_span(json);
    struct buf out = { 0 };
    buf_reserve(&out, text.len + text.len / 4);
    for (size_t at = 0; at < text.len;) {
        size_t start = at;
        while (at < text.len && (uint8_t)text.data[at] < 0x80)
            at++;
        buf_put(&out, text.data + start, at - start);
        JSChar units[2];
        size_t count = at < text.len ? take_units(text, &at, units) : 0;
        for (size_t i = 0; i < count; i++) {
            char escape[6] = { '\\', 'u' };
            for (int digit = 0; digit < 4; digit++)
                escape[5 - digit] = "0123456789abcdef"[units[i] >> 4 * digit & 15];
            buf_put(&out, escape, sizeof escape);
        }
    }
    buf_free(json);
    *json = out;
}

JSValueRef js_parse(struct buf *json)
{
    if (!is_ascii(buf_span(json)))
        escape_all_but_ascii(json);
    JSStringRef string = internals_new_narrow(buf_span(json));
    buf_free(json);
    JSValueRef value = JSValueMakeFromJSONString(js, string);
    JSStringRelease(string);
    return value ? value : js_throw("TypeError", "A value is malformed.");
}

bool js_put_text(struct buf *out, JSValueRef value)
{
    JSValueRef error = NULL;
    JSStringRef string = JSValueToStringCopy(js, value, &error);
    if (!string) {
        js_throw_value(error ? error : js_undefined);
        return false;
    }
    size_t count = JSStringGetLength(string);
    const JSChar *units = JSStringGetCharactersPtr(string);
    buf_reserve(out, count + 1);
    for (size_t at = 0; at < count;) {
        char *to = buf_reserve(out, count - at), *start = to;
        while (at < count && units[at] < 0x80)
            *to++ = (char)units[at++];
        out->len += (size_t)(to - start);
        if (at < count) {
            UChar32 code;
            U16_NEXT(units, at, count, code);
            utf8_put(out, (uint32_t)code);
        }
    }
    JSStringRelease(string);
    return true;
}

bool js_get_text(JSValueRef value, struct span *out)
{
    struct buf text = { 0 };
    if (!js_put_text(&text, value))
        return false;
    *out = (struct span){ buf_cstring(&text), text.len };
    return true;
}

void js_free_text(struct span text)
{
    free((char *)text.data);
}
