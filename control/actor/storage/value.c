/* native:values, and the way back from the encoder and decoder to lib:values. */
#include "actor/engine/library.h"
#include "actor/storage/format.h"
#include "actor/storage/natives.h"

JSValue kinds_call(enum kinds_function function, int argc, JSValueConst *argv)
{
    static const char *const names[KINDS_COUNT] = { "takeApart", "create", "assemble", "refuse" };
    static JSValue functions[KINDS_COUNT];
    if (!JS_IsObject(functions[function])) {
        JSValue library = library_load("lib:values");
        if (JS_IsException(library))
            return JS_EXCEPTION;
        functions[function] = JS_GetPropertyStr(js, library, names[function]);
        JS_FreeValue(js, library);
    }
    return JS_Call(js, functions[function], JS_UNDEFINED, argc, argv);
}

static JSValue values_copy(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct buf bytes = { 0 };
    JSValue copy = value_encode(&bytes, argv[0]) ? value_decode(buf_span(&bytes)) : JS_EXCEPTION;
    buf_free(&bytes);
    return copy;
}

static JSValue values_class_of(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewUint32(js, JS_GetClassID(argv[0]));
}

static JSValue values_detach(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    JS_DetachArrayBuffer(js, argv[0]);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("copy", 1, values_copy),
    JS_CFUNC_DEF("classOf", 1, values_class_of),
    JS_CFUNC_DEF("detach", 1, values_detach),
};

const struct native values_native = { "values", functions, COUNT_OF(functions), NULL };
