/* The engine has checked the text, so this checks only what would be unsafe to assume. */
#include <math.h>
#include <stdlib.h>

#include "actor/bridge/names.h"
#include "actor/bridge/stub.h"
#include "actor/bridge/target.h"
#include "actor/bridge/types.h"
#include "actor/bridge/values.h"
#include "actor/engine/library.h"
#include "base/base64.h"
#include "rpc/decimal.h"
#include "rpc/wire.h"

struct unpacking {
    const struct payload *payload;
    struct span in;
    JSValue *stubs;
    uint32_t stub_count;
    struct buf scratch;
};

typedef JSValue taker(struct unpacking *op, size_t depth);
static taker take_value;

static JSValue malformed(void)
{
    return JS_ThrowTypeError(js, "An RPC value is malformed.");
}

static JSValue take_string(struct unpacking *op)
{
    struct span raw;
    return wire_take_string(&op->in, &raw) ? js_new_string(wire_unescape(raw, &op->scratch))
                                           : malformed();
}

static JSValue take_number(struct unpacking *op)
{
    struct span digits;
    if (!wire_take_number(&op->in, &digits))
        return malformed();
    double number;
    if (decimal_read(digits, &number))
        return JS_NewFloat64(js, number);
    op->scratch.len = 0;
    buf_put_span(&op->scratch, digits);
    return JS_NewFloat64(js, strtod(buf_cstring(&op->scratch), NULL));
}

static JSValue take_slot(struct unpacking *op)
{
    struct cap *cap = payload_cap_at(op->payload, op->in.data);
    wire_take(&op->in, WIRE_SLOT);
    if (cap->kind == CAP_READABLE)
        return JS_DupValue(js, target_take_stream(cap));
    JSValue stub = stub_new(cap_ref(cap));
    if (cap->kind == CAP_WRITABLE) {
        JSValue stream = library_call("lib:wire-streams", "writableTo", 1, &stub);
        JS_FreeValue(js, stub);
        return stream;
    }
    if (op->stubs && !op->stub_count)
        *op->stubs = JS_NewArray(js);
    if (op->stubs)
        JS_DefinePropertyValueUint32(js, *op->stubs, op->stub_count++, JS_DupValue(js, stub),
                                     JS_PROP_C_W_E);
    return stub;
}

static JSValue take_object(struct unpacking *op, size_t depth, taker *take)
{
    JSValue object = JS_NewObject(js);
    for (struct span key; wire_take_string(&op->in, &key); wire_take(&op->in, ',')) {
        wire_take(&op->in, ':');
        JSValue member = (span_is(key, "body") ? take_value : take)(op, depth + 1);
        if (JS_IsException(member)) {
            JS_FreeValue(js, object);
            return member;
        }
        JSAtom name = name_from_wire(key);
        if (type_is_reserved(name))
            JS_FreeValue(js, member);
        else
            JS_DefinePropertyValue(js, object, name, member, JS_PROP_C_W_E);
        JS_FreeAtom(js, name);
    }
    wire_take(&op->in, '}');
    return object;
}

/* Takes elements up to and including the closing bracket. */
static JSValue take_elements(struct unpacking *op, size_t depth, taker *take)
{
    JSValue array = JS_NewArray(js);
    for (uint32_t i = 0; !wire_take(&op->in, ']'); i++) {
        wire_take(&op->in, ',');
        JSValue element = take(op, depth + 1);
        if (JS_IsException(element)) {
            JS_FreeValue(js, array);
            return element;
        }
        JS_DefinePropertyValueUint32(js, array, i, element, JS_PROP_C_W_E);
    }
    return array;
}

/* Plain JSON, but for the body of a request, which take_object() hands back to take_value(). */
static JSValue take_plain(struct unpacking *op, size_t depth)
{
    if (wire_take(&op->in, '['))
        return take_elements(op, depth, take_plain);
    return wire_take(&op->in, '{') ? take_object(op, depth, take_plain) : take_value(op, depth);
}

static JSValue take_bytes(struct unpacking *op)
{
    struct span digits, name = SPAN("Uint8Array");
    struct buf bytes = { 0 };
    bool ok = wire_take_string(&op->in, &digits) &&
              base64_decode(&bytes, wire_unescape(digits, &op->scratch)) &&
              (!wire_take(&op->in, ',') || wire_take_string(&op->in, &name));
    JSValue container = ok ? type_new_bytes(name, buf_span(&bytes)) : malformed();
    buf_free(&bytes);
    return container;
}

static JSValue take_big_int(struct unpacking *op)
{
    JSValue digits = take_string(op);
    JSValue number = JS_Call(js, intrinsics.big_int, JS_UNDEFINED, 1, &digits);
    JS_FreeValue(js, digits);
    return number;
}

static JSValue take_date(struct unpacking *op)
{
    double time = NAN;
    if (!span_take_prefix(&op->in, "null") && JS_ToFloat64(js, &time, take_number(op)))
        return JS_EXCEPTION;
    return JS_NewDate(js, time);
}

/* The tags that lib:wire revives, and which of their elements are plain JSON. */
static JSValue take_revived(struct unpacking *op, struct span tag, size_t depth)
{
    enum { MOST = 5 };
    int plain = span_is(tag, "headers") ? 1 : span_is(tag, "error") ? 0 : 2;
    JSValue argv[MOST] = { js_new_string(tag) }, result;
    int argc = 1;
    do {
        result = argv[argc] = (argc == plain ? take_plain : take_value)(op, depth + 1);
    } while (++argc < MOST && !JS_IsException(result) && wire_take(&op->in, ','));
    if (!JS_IsException(result))
        result = library_call("lib:wire", "revive", argc, argv);
    while (argc--)
        JS_FreeValue(js, argv[argc]);
    return result;
}

static JSValue take_tagged(struct unpacking *op, size_t depth)
{
    struct span tag;
    if (!wire_take_string(&op->in, &tag))
        return malformed();
    if (!wire_take(&op->in, ','))
        return span_is(tag, "undefined") ? JS_UNDEFINED
               : span_is(tag, "nan")     ? JS_NewFloat64(js, NAN)
                                     : JS_NewFloat64(js, *tag.data == '-' ? -INFINITY : INFINITY);
    if (span_is(tag, "date"))
        return take_date(op);
    if (span_is(tag, "bytes"))
        return take_bytes(op);
    return span_is(tag, "bigint") ? take_big_int(op) : take_revived(op, tag, depth);
}

static JSValue take_value(struct unpacking *op, size_t depth)
{
    JSValue value;
    if (depth >= WIRE_DEPTH_MAX)
        return malformed();
    switch (wire_peek(&op->in)) {
    case '"':
        return take_string(op);
    case WIRE_SLOT:
        return take_slot(op);
    case '{':
        wire_take(&op->in, '{');
        return take_object(op, depth, take_value);
    case '[':
        wire_take(&op->in, '[');
        value =
            wire_take(&op->in, '[') ? take_elements(op, depth, take_value) : take_tagged(op, depth);
        wire_take(&op->in, ']');
        return value;
    case 't':
        return span_take_prefix(&op->in, "true") ? JS_TRUE : malformed();
    case 'f':
        return span_take_prefix(&op->in, "false") ? JS_FALSE : malformed();
    case 'n':
        return span_take_prefix(&op->in, "null") ? JS_NULL : malformed();
    default:
        return take_number(op);
    }
}

JSValue unpack(const struct payload *payload, JSValue *stubs)
{
    struct unpacking op = { .payload = payload, .in = buf_span(&payload->text), .stubs = stubs };
    JSValue value = take_value(&op, 0);
    buf_free(&op.scratch);
    return value;
}
