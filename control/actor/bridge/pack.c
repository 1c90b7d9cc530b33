#include <math.h>
#include <stdlib.h>

#include "actor/bridge/names.h"
#include "actor/bridge/stub.h"
#include "actor/bridge/target.h"
#include "actor/bridge/types.h"
#include "actor/bridge/values.h"
#include "actor/engine/library.h"
#include "actor/process/limit_met.h"
#include "base/base64.h"
#include "rpc/decimal.h"
#include "rpc/wire.h"

size_t pack_depth_limit, pack_size_limit;

/*
 * Only the outermost error leaves out a property that passes a limit. If those inside it did too,
 * an error that contains itself twice would take for ever.
 */
static bool past_limit;
static unsigned open_errors;

static bool put_value(struct payload *out, JSValueConst value, JSValueConst owner, size_t depth);

/* Checked as the value grows, since a small one can repeat a large part until memory runs out. */
static bool has_room(const struct payload *out, size_t more)
{
    if (out->text.len + more <= pack_size_limit)
        return true;
    limit_met(LIMIT_MESSAGE_SIZE);
    js_throw("RangeError", "A value is over the message size limit of %zu bytes.", pack_size_limit);
    past_limit = true;
    return false;
}

static bool put_converted(struct payload *out, JSValueConst value, bool quoted)
{
    struct span text;
    if (!js_get_text(value, &text))
        return false;
    bool ok = has_room(out, text.len);
    if (ok)
        (quoted ? wire_put_string : buf_put_span)(&out->text, text);
    js_free_text(text);
    return ok;
}

static bool put_string(struct payload *out, JSValueConst value)
{
    return put_converted(out, value, true);
}

static bool put_double(struct payload *out, JSValueConst value)
{
    double number = JS_VALUE_GET_FLOAT64(value);
    if (!isfinite(number))
        buf_put_text(&out->text, isnan(number) ? "[\"nan\"]"
                                 : number > 0  ? "[\"inf\"]"
                                               : "[\"-inf\"]");
    else if (!decimal_put(&out->text, number))
        return put_converted(out, value, false);
    return true;
}

/* Takes `member`, which may be an exception. */
static bool put_member(struct payload *out, JSValue member, JSValueConst owner, size_t depth)
{
    bool ok = !JS_IsException(member) && put_value(out, member, owner, depth + 1);
    JS_FreeValue(js, member);
    return ok;
}

static bool get_length(JSValueConst array, uint32_t *length)
{
    JSValue value = JS_GetProperty(js, array, intrinsics.length);
    bool ok = JS_ToUint32(js, length, value) == 0;
    JS_FreeValue(js, value);
    return ok;
}

static bool put_array(struct payload *out, JSValueConst array, size_t depth)
{
    uint32_t length;
    if (!get_length(array, &length))
        return false;
    buf_put_text(&out->text, "[[");
    for (uint32_t i = 0; i < length; i++) {
        if (i)
            buf_put_char(&out->text, ',');
        if (!put_member(out, JS_GetPropertyUint32(js, array, i), array, depth))
            return false;
    }
    buf_put_text(&out->text, "]]");
    return true;
}

/* Of an error, a property that cannot be passed is left out rather than hiding the error. */
static bool put_object(struct payload *out, JSValueConst object, size_t depth, bool lenient)
{
    JSPropertyEnum *names;
    uint32_t count;
    if (JS_GetOwnPropertyNames(js, &names, &count, object, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
        return false;
    buf_put_char(&out->text, '{');
    size_t first = out->text.len;
    bool ok = true;
    open_errors += lenient;
    for (uint32_t i = 0; ok && i < count; i++) {
        past_limit = false;
        size_t len = out->text.len, slots = out->slot_count;
        if (len > first)
            buf_put_char(&out->text, ',');
        ok = name_put(&out->text, names[i].atom);
        buf_put_char(&out->text, ':');
        ok = ok && put_member(out, JS_GetProperty(js, object, names[i].atom), object, depth);
        if (lenient && (ok ? out->slot_count > slots : !past_limit || open_errors == 1)) {
            js_drop_exception();
            payload_truncate(out, len);
            ok = true;
        }
    }
    open_errors -= lenient;
    js_free_names(names, count);
    buf_put_char(&out->text, '}');
    return ok;
}

static bool put_date(struct payload *out, JSValueConst date)
{
    double time = NAN;
    JS_ToFloat64(js, &time, JS_Call(js, intrinsics.date_get_time, date, 0, NULL));
    buf_put_text(&out->text, "[\"date\",");
    if (isnan(time))
        buf_put_text(&out->text, "null");
    else
        buf_put_decimal(&out->text, (int64_t)time);
    buf_put_char(&out->text, ']');
    return true;
}

static bool put_bytes(struct payload *out, JSValueConst container)
{
    struct span bytes;
    if (!js_get_bytes(container, &bytes) || !has_room(out, bytes.len / 3 * 4))
        return false;
    buf_put_text(&out->text, "[\"bytes\",\"");
    base64_encode(&out->text, bytes);
    const char *name = type_bytes_name(container);
    if (strcmp(name, "Uint8Array") != 0) {
        buf_put_text(&out->text, "\",\"");
        buf_put_text(&out->text, name);
    }
    buf_put_text(&out->text, "\"]");
    return true;
}

/* One of the pieces that lib:wire describes a value with. */
static bool put_piece(struct payload *out, JSValueConst piece, size_t depth)
{
    if (JS_IsString(piece))
        return put_converted(out, piece, false);
    JSValue how = JS_GetPropertyUint32(js, piece, 0), value = JS_GetPropertyUint32(js, piece, 1);
    struct span name = { 0 };
    bool ok = js_get_text(how, &name);
    if (span_is(name, "properties"))
        ok = put_object(out, value, depth + 1, true);
    else if (span_is(name, "value"))
        ok = put_value(out, value, JS_UNDEFINED, depth + 1);
    else if (ok)
        payload_put_cap(out, target_new(span_is(name, "readable") ? CAP_READABLE : CAP_WRITABLE,
                                        value, JS_UNDEFINED));
    js_free_text(name);
    JS_FreeValue(js, value);
    JS_FreeValue(js, how);
    return ok;
}

/* A gadget that alters the built-ins can make script describe a value with any text at all. */
static bool is_well_formed(const struct payload *out, size_t start, size_t slots_before)
{
    struct span text = { out->text.data + start, out->text.len - start }, value;
    size_t slots = slots_before;
    for (size_t i = 0; i < text.len; i++)
        slots += text.data[i] == WIRE_SLOT;
    if (slots == out->slot_count && !memchr(text.data, '\n', text.len) &&
        wire_take_value(&text, WIRE_DEPTH_MAX, &value) && !text.len)
        return true;
    JS_ThrowTypeError(js,
                      "Cannot serialize value: the gadget has altered a built-in that RPC needs.");
    return false;
}

/* Errors and the web platform's types are rare enough to be described by script. */
static bool put_described(struct payload *out, const char *describer, JSValueConst value,
                          size_t depth)
{
    JSValue pieces = library_call("lib:wire", describer, 1, &value);
    size_t start = out->text.len, slots = out->slot_count;
    uint32_t count = 0;
    bool ok = !JS_IsException(pieces) && get_length(pieces, &count);
    for (uint32_t i = 0; ok && i < count; i++) {
        JSValue piece = JS_GetPropertyUint32(js, pieces, i);
        ok = put_piece(out, piece, depth);
        JS_FreeValue(js, piece);
    }
    JS_FreeValue(js, pieces);
    return ok && is_well_formed(out, start, slots);
}

static bool put_reference(struct payload *out, struct cap *cap)
{
    if (cap)
        payload_put_cap(out, cap);
    return cap != NULL;
}

static bool put_any_object(struct payload *out, JSValueConst object, JSValueConst owner,
                           size_t depth)
{
    switch (type_of(object)) {
    case TYPE_PLAIN:
        return put_object(out, object, depth, false);
    case TYPE_ARRAY:
        return put_array(out, object, depth);
    case TYPE_FUNCTION:
        return put_reference(out, target_new(CAP_OBJECT, object, owner));
    case TYPE_TARGET:
        return put_reference(out, target_new(CAP_OBJECT, object, JS_UNDEFINED));
    case TYPE_STUB:
        return put_reference(out, stub_cap(object));
    case TYPE_DATE:
        return put_date(out, object);
    case TYPE_BYTES:
        return put_bytes(out, object);
    case TYPE_ERROR:
        return put_described(out, "describeError", object, depth);
    default:
        return put_described(out, "describeOther", object, depth);
    }
}

static bool put_value(struct payload *out, JSValueConst value, JSValueConst owner, size_t depth)
{
    if (depth >= pack_depth_limit) {
        limit_met(LIMIT_DEPTH);
        js_throw("RangeError",
                 "A value is nested past the depth limit of %zu. Does it contain itself?",
                 pack_depth_limit);
        past_limit = true;
        return false;
    }
    if (!has_room(out, 0))
        return false;
    if (JS_IsString(value))
        return put_string(out, value);
    if (JS_IsObject(value))
        return put_any_object(out, value, owner, depth);
    if (JS_VALUE_GET_TAG(value) == JS_TAG_INT) {
        buf_put_decimal(&out->text, JS_VALUE_GET_INT(value));
    } else if (JS_IsNumber(value)) {
        return put_double(out, value);
    } else if (JS_IsBool(value)) {
        buf_put_text(&out->text, JS_VALUE_GET_BOOL(value) ? "true" : "false");
    } else if (JS_IsNull(value) || JS_IsUndefined(value)) {
        buf_put_text(&out->text, JS_IsNull(value) ? "null" : "[\"undefined\"]");
    } else if (JS_IsBigInt(js, value)) {
        buf_put_text(&out->text, "[\"bigint\",");
        if (!put_string(out, value))
            return false;
        buf_put_char(&out->text, ']');
    } else {
        return put_described(out, "describeOther", value, depth);
    }
    return true;
}

struct payload *pack(JSValueConst value, JSValueConst owner)
{
    struct payload *out = payload_new();
    if (put_value(out, value, owner, 0))
        return out;
    payload_unref(out);
    return NULL;
}

struct payload *pack_arguments(int argc, JSValueConst *argv)
{
    struct payload *out = payload_from_text(SPAN("[["));
    for (int i = 0; i < argc; i++) {
        if (i)
            buf_put_char(&out->text, ',');
        if (!put_value(out, argv[i], JS_UNDEFINED, 1)) {
            payload_unref(out);
            return NULL;
        }
    }
    buf_put_text(&out->text, "]]");
    return out;
}

struct payload *pack_thrown(JSValueConst thrown)
{
    struct payload *error = payload_new();
    if (put_described(error, "describeThrown", thrown, 0))
        return error;
    payload_unref(error);
    js_drop_exception();
    return payload_error("Error", "The gadget threw a value that cannot be passed over RPC.");
}
