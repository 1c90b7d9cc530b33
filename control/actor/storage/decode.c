/* Each take_ function returns an exception if the bytes are damaged, having thrown. */
#include <math.h>

#include "actor/storage/format.h"

struct decoder {
    struct span in;
    struct buf objects; /* JSValues, by number; undefined while one cannot be referred to yet */
    unsigned depth;
};

static JSValue take_value(struct decoder *decoder);

static JSValue damaged(void)
{
    return js_throw("Error", "A stored value is damaged.");
}

static bool take_count(struct decoder *decoder, uint32_t *count)
{
    uint64_t sum = 0;
    uint8_t byte;
    for (unsigned shift = 0; shift < 35 && span_take_u8(&decoder->in, &byte); shift += 7) {
        sum |= (uint64_t)(byte & 0x7f) << shift;
        *count = (uint32_t)sum;
        if (byte < 0x80)
            return sum <= UINT32_MAX;
    }
    return false;
}

static bool take_bytes(struct decoder *decoder, struct span *bytes)
{
    uint32_t len;
    return take_count(decoder, &len) && span_take(&decoder->in, len, bytes);
}

static bool take_tag(struct decoder *decoder, enum tag tag)
{
    struct span taken;
    return decoder->in.len && decoder->in.data[0] == (char)tag &&
           span_take(&decoder->in, 1, &taken);
}

static JSValue take_string(struct decoder *decoder)
{
    struct span text;
    return take_bytes(decoder, &text) ? JS_NewStringLen(js, text.data, text.len) : damaged();
}

static JSValue take_integer(struct decoder *decoder)
{
    uint32_t count;
    if (!take_count(decoder, &count))
        return damaged();
    return JS_NewInt32(js, count & 1 ? -(int32_t)(count >> 1) - 1 : (int32_t)(count >> 1));
}

static JSValue take_double(struct decoder *decoder)
{
    uint32_t high, low;
    if (!span_take_u32(&decoder->in, &high) || !span_take_u32(&decoder->in, &low))
        return damaged();
    uint64_t bits = (uint64_t)high << 32 | low;
    double number;
    memcpy(&number, &bits, sizeof number);
    return JS_NewFloat64(js, isnan(number) ? NAN : number);
}

static JSValue take_bigint(struct decoder *decoder)
{
    JSValue argv[] = { JS_NewInt32(js, TAG_BIGINT), take_string(decoder) };
    JSValue value = JS_IsException(argv[1]) ? JS_EXCEPTION : kinds_call(KINDS_CREATE, 2, argv);
    JS_FreeValue(js, argv[1]);
    return value;
}

static JSValue *numbered(const struct decoder *decoder, size_t number)
{
    return (JSValue *)decoder->objects.data + number;
}

static size_t object_count(const struct decoder *decoder)
{
    return decoder->objects.len / sizeof(JSValue);
}

static JSValue take_reference(struct decoder *decoder)
{
    uint32_t number;
    if (!take_count(decoder, &number) || number >= object_count(decoder) ||
        JS_IsUndefined(*numbered(decoder, number)))
        return damaged();
    return JS_DupValue(js, *numbered(decoder, number));
}

/* Gives `object` the next number. The decoder takes it, and lends it back. */
static JSValueConst remember(struct decoder *decoder, JSValue object)
{
    buf_put(&decoder->objects, &object, sizeof object);
    return object;
}

static bool take_element(struct decoder *decoder, JSValueConst array, uint32_t index)
{
    JSValue value = take_value(decoder);
    return !JS_IsException(value) &&
           JS_DefinePropertyValueUint32(js, array, index, value, JS_PROP_C_W_E | JS_PROP_THROW) > 0;
}

/* Properties are defined, never assigned, so `__proto__` is a name like any other. */
static JSValue take_properties(struct decoder *decoder, JSValueConst object)
{
    while (!take_tag(decoder, TAG_END)) {
        JSValue name = take_tag(decoder, TAG_STRING) ? take_string(decoder) : damaged();
        if (JS_IsException(name))
            return JS_EXCEPTION;
        JSAtom atom = JS_ValueToAtom(js, name);
        JS_FreeValue(js, name);
        JSValue value = take_value(decoder);
        bool ok =
            !JS_IsException(value) &&
            JS_DefinePropertyValue(js, object, atom, value, JS_PROP_C_W_E | JS_PROP_THROW) > 0;
        JS_FreeAtom(js, atom);
        if (!ok)
            return JS_EXCEPTION;
    }
    return JS_DupValue(js, object);
}

static JSValue take_array(struct decoder *decoder, bool dense)
{
    uint32_t length;
    if (!take_count(decoder, &length))
        return damaged();
    JSValueConst array = remember(decoder, JS_NewArray(js));
    if (!dense && JS_SetPropertyStr(js, array, "length", JS_NewUint32(js, length)) < 0)
        return JS_EXCEPTION;
    for (uint32_t i = 0; dense && i < length; i++)
        if (!take_element(decoder, array, i))
            return JS_EXCEPTION;
    return take_properties(decoder, array);
}

static JSValue take_buffer(struct decoder *decoder)
{
    struct span bytes;
    if (!take_bytes(decoder, &bytes))
        return damaged();
    JSValue buffer = JS_NewArrayBufferCopy(js, (const uint8_t *)bytes.data, bytes.len);
    return JS_DupValue(js, remember(decoder, buffer));
}

static JSValue take_kind(struct decoder *decoder, uint8_t tag)
{
    /* A kind that can contain itself is created empty first. */
    JSValue argv[] = { JS_NewInt32(js, tag), JS_UNDEFINED, JS_UNDEFINED };
    argv[2] = kinds_call(KINDS_CREATE, 1, argv);
    if (JS_IsException(argv[2]))
        return JS_EXCEPTION;
    size_t number = object_count(decoder);
    remember(decoder, argv[2]);

    argv[1] = JS_NewArray(js);
    bool ok = true;
    for (uint32_t i = 0; ok && !take_tag(decoder, TAG_END); i++)
        ok = take_element(decoder, argv[1], i);
    JSValue object = ok ? kinds_call(KINDS_ASSEMBLE, 3, argv) : JS_EXCEPTION;
    JS_FreeValue(js, argv[1]);
    if (JS_IsUndefined(argv[2]))
        *numbered(decoder, number) = JS_DupValue(js, object);
    return object;
}

static JSValue take_object(struct decoder *decoder, uint8_t tag)
{
    if (tag == TAG_OBJECT)
        return take_properties(decoder, remember(decoder, JS_NewObject(js)));
    if (tag == TAG_ARRAY || tag == TAG_SPARSE_ARRAY)
        return take_array(decoder, tag == TAG_ARRAY);
    if (tag == TAG_BUFFER)
        return take_buffer(decoder);
    return tag >= TAG_FIRST_KIND ? take_kind(decoder, tag) : damaged();
}

static JSValue take_value(struct decoder *decoder)
{
    uint8_t tag;
    if (!span_take_u8(&decoder->in, &tag))
        return damaged();
    switch (tag) {
    case TAG_UNDEFINED:
        return JS_UNDEFINED;
    case TAG_NULL:
        return JS_NULL;
    case TAG_FALSE:
    case TAG_TRUE:
        return JS_NewBool(js, tag == TAG_TRUE);
    case TAG_INTEGER:
        return take_integer(decoder);
    case TAG_DOUBLE:
        return take_double(decoder);
    case TAG_BIGINT:
        return take_bigint(decoder);
    case TAG_STRING:
        return take_string(decoder);
    case TAG_REFERENCE:
        return take_reference(decoder);
    default:
        break;
    }
    if (decoder->depth == VALUE_DEPTH_MAX)
        return damaged();
    decoder->depth++;
    JSValue object = take_object(decoder, tag);
    decoder->depth--;
    return object;
}

JSValue value_decode(struct span bytes)
{
    struct decoder decoder = { .in = bytes };
    uint8_t version;
    if (!span_take_u8(&decoder.in, &version))
        return damaged();
    if (version != VALUE_VERSION)
        return js_throw("Error", "A stored value is in format %u, which this version cannot read.",
                        version);

    JSValue value = take_value(&decoder);
    if (!JS_IsException(value) && decoder.in.len) {
        JS_FreeValue(js, value);
        value = damaged();
    }
    for (size_t i = 0; i < object_count(&decoder); i++)
        JS_FreeValue(js, *numbered(&decoder, i));
    buf_free(&decoder.objects);
    return value;
}
