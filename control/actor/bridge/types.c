#include "actor/bridge/types.h"

#include "actor/bridge/stub.h"

enum { CLASSES_MAX = 128 };

struct intrinsics intrinsics;

static struct container {
    const char *name;
    JSValue constructor;
} containers[] = {
    { .name = "ArrayBuffer" },       { .name = "DataView" },     { .name = "Int8Array" },
    { .name = "Uint8Array" },        { .name = "Int16Array" },   { .name = "Uint16Array" },
    { .name = "Int32Array" },        { .name = "Uint32Array" },  { .name = "BigInt64Array" },
    { .name = "BigUint64Array" },    { .name = "Float32Array" }, { .name = "Float64Array" },
    { .name = "Uint8ClampedArray" },
};

/* QuickJS does not publish its class ids, so they are read from samples. */
static const struct container *container_by_class[CLASSES_MAX];
static JSClassID array_class, date_class, object_class;

/* Object.prototype's names, before a gadget could add to them or delete any. */
static JSPropertyEnum *reserved;
static uint32_t reserved_count;

static JSValue evaluate(const char *source)
{
    return JS_Eval(js, source, strlen(source), "lib:types", JS_EVAL_TYPE_GLOBAL);
}

static JSClassID class_of(JSValue sample)
{
    JSClassID id = JS_GetClassID(sample);
    JS_FreeValue(js, sample);
    return id;
}

static JSValue new_container(const struct container *container, struct span bytes)
{
    JSValue buffer = JS_NewArrayBufferCopy(js, (const uint8_t *)bytes.data, bytes.len);
    if (container == containers || JS_IsException(buffer))
        return buffer;
    JSValue view = JS_CallConstructor(js, container->constructor, 1, &buffer);
    JS_FreeValue(js, buffer);
    return view;
}

void types_init(void)
{
    JSValue dispose = evaluate("Symbol.asyncDispose ||= Symbol('Symbol.asyncDispose');"
                               "Symbol.dispose ||= Symbol('Symbol.dispose')");
    intrinsics = (struct intrinsics){
        .object_prototype = evaluate("Object.prototype"),
        .error_prototype = evaluate("Error.prototype"),
        .target_prototype = JS_NewObject(js),
        .date_get_time = evaluate("Date.prototype.getTime"),
        .big_int = evaluate("BigInt"),
        .then = JS_NewAtom(js, "then"),
        .to_json = JS_NewAtom(js, "toJSON"),
        .length = JS_NewAtom(js, "length"),
        .dispose = JS_ValueToAtom(js, dispose),
        .proxy_class = class_of(evaluate("new Proxy({}, {})")),
    };
    JS_FreeValue(js, dispose);
    JS_GetOwnPropertyNames(js, &reserved, &reserved_count, intrinsics.object_prototype,
                           JS_GPN_STRING_MASK);
    array_class = class_of(JS_NewArray(js));
    date_class = class_of(JS_NewDate(js, 0));
    object_class = class_of(JS_NewObject(js));
    for (struct container *each = containers; each < containers + COUNT_OF(containers); each++) {
        each->constructor = js_global(each->name);
        container_by_class[class_of(new_container(each, SPAN(""))) % CLASSES_MAX] = each;
    }
}

bool type_same(JSValueConst a, JSValueConst b)
{
    return JS_IsObject(a) && JS_VALUE_GET_PTR(a) == JS_VALUE_GET_PTR(b);
}

static enum object_type type_by_prototype(JSValueConst object, bool may_be_plain)
{
    enum object_type type = TYPE_OTHER;
    JSValue prototype = JS_GetPrototype(js, object);
    if (may_be_plain && (JS_IsNull(prototype) || type_same(prototype, intrinsics.object_prototype)))
        type = TYPE_PLAIN;
    for (int i = 0; type == TYPE_OTHER && JS_IsObject(prototype) && i < PROTOTYPES_MAX; i++) {
        if (type_same(prototype, intrinsics.target_prototype))
            type = TYPE_TARGET;
        else if (type_same(prototype, intrinsics.error_prototype))
            type = TYPE_ERROR;
        JSValue next = JS_GetPrototype(js, prototype);
        JS_FreeValue(js, prototype);
        prototype = next;
    }
    if (JS_IsException(prototype))
        js_drop_exception();
    JS_FreeValue(js, prototype);
    return type;
}

enum object_type type_of(JSValueConst object)
{
    JSClassID id = JS_GetClassID(object);
    if (id == object_class)
        return type_by_prototype(object, true);
    if (id == array_class)
        return TYPE_ARRAY;
    if (id == date_class)
        return TYPE_DATE;
    if (id < CLASSES_MAX && container_by_class[id])
        return TYPE_BYTES;
    if (stub_is(object))
        return TYPE_STUB;
    if (JS_IsFunction(js, object))
        return TYPE_FUNCTION;
    bool proxy = id == intrinsics.proxy_class;
    return proxy && JS_IsArray(js, object) > 0 ? TYPE_ARRAY : type_by_prototype(object, proxy);
}

const char *type_bytes_name(JSValueConst object)
{
    return container_by_class[JS_GetClassID(object)]->name;
}

JSValue type_new_bytes(struct span name, struct span bytes)
{
    for (const struct container *each = containers; each < containers + COUNT_OF(containers);
         each++)
        if (span_is(name, each->name))
            return new_container(each, bytes);
    return JS_ThrowTypeError(js, "Unknown bytes type marker: %.*s", SPAN_ARGS(name));
}

bool type_is_reserved(JSAtom name)
{
    for (uint32_t i = 0; i < reserved_count; i++)
        if (name == reserved[i].atom)
            return true;
    return name == intrinsics.to_json;
}
