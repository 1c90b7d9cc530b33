#include <math.h>

#include "actor/process/limit_met.h"
#include "actor/storage/format.h"
#include "base/idmap.h"

struct encoder {
    struct buf *out;
    struct idmap numbers; /* from an object's address to its number plus one */
    struct buf held;      /* those objects, so that no address is used again meanwhile */
    unsigned depth;
};

static bool put_value(struct encoder *encoder, JSValueConst value);

static void put_tag(struct encoder *encoder, enum tag tag)
{
    buf_put_char(encoder->out, (char)tag);
}

static void put_count(struct encoder *encoder, uint32_t count)
{
    for (; count >= 0x80; count >>= 7)
        buf_put_char(encoder->out, (char)(count | 0x80));
    buf_put_char(encoder->out, (char)count);
}

static void put_bytes(struct encoder *encoder, struct span bytes)
{
    put_count(encoder, (uint32_t)bytes.len);
    buf_put_span(encoder->out, bytes);
}

static bool put_text(struct encoder *encoder, enum tag tag, JSValueConst value)
{
    struct span text;
    text.data = JS_ToCStringLen(js, &text.len, value);
    if (!text.data)
        return false;
    put_tag(encoder, tag);
    put_bytes(encoder, text);
    JS_FreeCString(js, text.data);
    return true;
}

static void put_number(struct encoder *encoder, JSValueConst value)
{
    double number;
    JS_ToFloat64(js, &number, value);
    JSValue normal = JS_NewFloat64(js, number);
    if (JS_VALUE_GET_TAG(normal) == JS_TAG_INT) {
        int32_t integer = JS_VALUE_GET_INT(normal);
        put_tag(encoder, TAG_INTEGER);
        put_count(encoder, integer < 0 ? ~((uint32_t)integer << 1) : (uint32_t)integer << 1);
        return;
    }
    uint64_t bits = 0x7ff8000000000000; /* every NaN is stored as this one */
    if (!isnan(number))
        memcpy(&bits, &number, sizeof bits);
    put_tag(encoder, TAG_DOUBLE);
    buf_put_u32(encoder->out, (uint32_t)(bits >> 32));
    buf_put_u32(encoder->out, (uint32_t)bits);
}

/* Takes `value`, which may be an exception. */
static bool put_owned(struct encoder *encoder, JSValue value)
{
    bool ok = !JS_IsException(value) && put_value(encoder, value);
    JS_FreeValue(js, value);
    return ok;
}

static bool refuse(JSValueConst value)
{
    JS_FreeValue(js, kinds_call(KINDS_REFUSE, 1, &value));
    return false;
}

static bool get_length(JSValueConst array, uint32_t *length)
{
    return JS_ToUint32(js, length, JS_GetPropertyStr(js, array, "length")) == 0;
}

static bool put_elements(struct encoder *encoder, JSValueConst array, uint32_t from, uint32_t to)
{
    for (uint32_t i = from; i < to; i++)
        if (!put_owned(encoder, JS_GetPropertyUint32(js, array, i)))
            return false;
    return true;
}

static bool put_property(struct encoder *encoder, JSValueConst object, JSAtom atom)
{
    JSValue value = JS_GetProperty(js, object, atom);
    if (JS_IsException(value))
        return false;
    if (JS_IsUndefined(value) && JS_GetOwnProperty(js, NULL, object, atom) == 0)
        return true; /* a getter has deleted it meanwhile */
    JSValue name = JS_AtomToString(js, atom);
    bool ok = put_text(encoder, TAG_STRING, name) && put_value(encoder, value);
    JS_FreeValue(js, name);
    JS_FreeValue(js, value);
    return ok;
}

/* Indexes come first and in order, so the last one shows whether all are there. */
static bool has_every_index(const JSPropertyEnum *names, uint32_t count, uint32_t length)
{
    if (!length || count < length)
        return !length;
    JSAtom last = JS_NewAtomUInt32(js, length - 1);
    bool found = names[length - 1].atom == last;
    JS_FreeAtom(js, last);
    return found;
}

static bool put_properties(struct encoder *encoder, JSValueConst object, bool is_array)
{
    JSPropertyEnum *names;
    uint32_t count, length = 0;
    if (is_array && !get_length(object, &length))
        return false;
    if (JS_GetOwnPropertyNames(js, &names, &count, object, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
        return false;

    bool dense = has_every_index(names, count, length);
    put_tag(encoder, !is_array ? TAG_OBJECT : dense ? TAG_ARRAY : TAG_SPARSE_ARRAY);
    if (is_array)
        put_count(encoder, length);
    uint32_t elements = dense ? length : 0;
    bool ok = put_elements(encoder, object, 0, elements);
    for (uint32_t i = elements; ok && i < count; i++)
        ok = put_property(encoder, object, names[i].atom);
    put_tag(encoder, TAG_END);
    js_free_names(names, count);
    return ok;
}

/* `parts` is the tag, then the values. */
static bool put_parts(struct encoder *encoder, JSValueConst parts)
{
    uint32_t length, tag;
    if (!get_length(parts, &length) || JS_ToUint32(js, &tag, JS_GetPropertyUint32(js, parts, 0)))
        return false;
    put_tag(encoder, tag);
    bool ok = put_elements(encoder, parts, 1, length);
    put_tag(encoder, TAG_END);
    return ok;
}

static bool put_buffer(struct encoder *encoder, JSValueConst buffer)
{
    struct span bytes;
    if (!js_get_bytes(buffer, &bytes))
        return false;
    put_tag(encoder, TAG_BUFFER);
    put_bytes(encoder, bytes);
    return true;
}

static bool put_object(struct encoder *encoder, JSValueConst object)
{
    static JSClassID object_class, array_class;
    static void *object_prototype;
    if (!object_class) {
        JSValue plain = JS_NewObject(js), array = JS_NewArray(js);
        object_class = JS_GetClassID(plain);
        array_class = JS_GetClassID(array);
        object_prototype = JS_VALUE_GET_PTR(JS_GetClassProto(js, object_class));
        JS_FreeValue(js, plain);
        JS_FreeValue(js, array);
    }
    JSClassID class = JS_GetClassID(object);
    if (class == array_class)
        return put_properties(encoder, object, true);
    if (class == object_class) {
        JSValue prototype = JS_GetPrototype(js, object);
        bool plain = JS_IsNull(prototype) || JS_VALUE_GET_PTR(prototype) == object_prototype;
        JS_FreeValue(js, prototype);
        if (plain)
            return put_properties(encoder, object, false);
    }

    JSValue parts = kinds_call(KINDS_TAKE_APART, 1, &object);
    if (JS_IsNumber(parts) && JS_VALUE_GET_INT(parts) == TAG_BUFFER)
        return put_buffer(encoder, object);
    if (JS_IsNumber(parts))
        return put_properties(encoder, object, false);
    bool ok = !JS_IsException(parts) && put_parts(encoder, parts);
    JS_FreeValue(js, parts);
    return ok;
}

static bool put_object_once(struct encoder *encoder, JSValueConst object)
{
    int64_t address = (int64_t)(intptr_t)JS_VALUE_GET_PTR(object);
    uintptr_t number = (uintptr_t)idmap_get(&encoder->numbers, address);
    if (number) {
        put_tag(encoder, TAG_REFERENCE);
        put_count(encoder, (uint32_t)number - 1);
        return true;
    }
    if (encoder->depth == VALUE_DEPTH_MAX) {
        limit_met(LIMIT_DEPTH);
        JS_ThrowRangeError(js, "A value may be nested at most %d deep.", VALUE_DEPTH_MAX);
        return false;
    }
    JSValue held = JS_DupValue(js, object);
    buf_put(&encoder->held, &held, sizeof held);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds pointers */
    idmap_put(&encoder->numbers, address, (void *)(encoder->held.len / sizeof held));

    encoder->depth++;
    bool ok = put_object(encoder, object);
    encoder->depth--;
    return ok;
}

static bool put_value(struct encoder *encoder, JSValueConst value)
{
    if (JS_IsString(value))
        return put_text(encoder, TAG_STRING, value);
    if (JS_IsObject(value))
        return put_object_once(encoder, value);
    if (JS_IsBigInt(js, value))
        return put_text(encoder, TAG_BIGINT, value);
    if (JS_IsNumber(value))
        put_number(encoder, value);
    else if (JS_IsBool(value))
        put_tag(encoder, JS_ToBool(js, value) ? TAG_TRUE : TAG_FALSE);
    else if (JS_IsNull(value) || JS_IsUndefined(value))
        put_tag(encoder, JS_IsNull(value) ? TAG_NULL : TAG_UNDEFINED);
    else
        return refuse(value);
    return true;
}

bool value_encode(struct buf *out, JSValueConst value)
{
    struct encoder encoder = { .out = out };
    buf_put_char(out, VALUE_VERSION);
    bool ok = put_value(&encoder, value);
    for (size_t at = 0; at < encoder.held.len; at += sizeof(JSValue))
        JS_FreeValue(js, *(JSValue *)(encoder.held.data + at));
    buf_free(&encoder.held);
    idmap_free(&encoder.numbers);
    return ok;
}
