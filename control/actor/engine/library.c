#include "actor/engine/library.h"

/* Name -> { exports }. An entry is made before its library runs, so libraries may form cycles. */
static JSValue modules;

static const struct native *const *natives;

void library_set_natives(const struct native *const *table)
{
    natives = table;
}

static JSValue require(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span name;
    if (!js_get_text(argv[0], &name))
        return JS_EXCEPTION;
    JSValue exports = library_load(name.data);
    js_free_text(name);
    return exports;
}

static bool run_library(const struct library *library, JSValueConst module)
{
    JSValue function =
        JS_ReadObject(js, (const uint8_t *)library->bytecode, library->size, JS_READ_OBJ_BYTECODE);
    if (JS_IsException(function) || JS_IsException(function = JS_EvalFunction(js, function)))
        return false;
    JSValue argv[] = { JS_NewCFunction(js, require, "require", 1), module };
    JSValue result = JS_Call(js, function, JS_UNDEFINED, 2, argv);
    JS_FreeValue(js, argv[0]);
    JS_FreeValue(js, function);
    JS_FreeValue(js, result);
    return !JS_IsException(result);
}

static bool fill_module(const char *name, JSValueConst module)
{
    JSValue exports = JS_NewObject(js);
    JS_DefinePropertyValueStr(js, module, "exports", exports, JS_PROP_C_W_E);
    for (const struct library *library = libraries; library->name; library++)
        if (strcmp(name, library->name) == 0)
            return run_library(library, module);

    struct span rest = span_of(name);
    bool is_native = span_take_prefix(&rest, "native:");
    for (const struct native *const *native = natives; is_native && *native; native++) {
        if (!span_is(rest, (*native)->name))
            continue;
        if ((*native)->init)
            (*native)->init();
        JS_SetPropertyFunctionList(js, exports, (*native)->functions, (int)(*native)->count);
        return true;
    }
    js_throw("ReferenceError", "The runtime has no library named %s.", name);
    return false;
}

JSValue library_load(const char *name)
{
    if (!JS_IsObject(modules))
        modules = JS_NewObjectProto(js, JS_NULL);
    JSValue module = JS_GetPropertyStr(js, modules, name), exports = JS_EXCEPTION;
    bool loaded = JS_IsObject(module);
    if (!loaded) {
        module = JS_NewObjectProto(js, JS_NULL);
        JS_SetPropertyStr(js, modules, name, JS_DupValue(js, module));
        loaded = fill_module(name, module);
    }
    if (loaded)
        exports = JS_GetPropertyStr(js, module, "exports");
    else /* perhaps only because the stack was nearly full */
        JS_SetPropertyStr(js, modules, name, JS_UNDEFINED);
    JS_FreeValue(js, module);
    return exports;
}

JSValue library_call(const char *name, const char *function, int argc, JSValueConst *argv)
{
    JSValue exports = library_load(name);
    if (JS_IsException(exports))
        return exports;
    JSValue callee = JS_GetPropertyStr(js, exports, function);
    JSValue result = JS_Call(js, callee, JS_UNDEFINED, argc, argv);
    JS_FreeValue(js, callee);
    JS_FreeValue(js, exports);
    return result;
}
