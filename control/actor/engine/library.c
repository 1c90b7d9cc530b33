#include "actor/engine/library.h"

#include "actor/engine/internals.h"
#include "base/idmap.h"

enum { CALLEES_MAX = 32 };

/* Name -> { exports }. An entry is made before its library runs, so libraries may form cycles. */
static JSValueRef modules;

static const struct native *const *natives;
static struct idmap functions; /* from the address of a function's object */

void library_set_natives(const struct native *const *table)
{
    natives = table;
}

static JSValueRef dispatch(JSContextRef context, JSObjectRef callee, JSObjectRef self, size_t argc,
                           const JSValueRef *passed, JSValueRef *exception)
{
    JSValueRef argv[NATIVE_ARGUMENTS];
    for (size_t i = 0; i < NATIVE_ARGUMENTS; i++)
        argv[i] = i < argc ? passed[i] : js_undefined;
    const struct native_function *function = idmap_get(&functions, (intptr_t)callee);
    internals_lock();
    JSValueRef result = function->run(argv);
    if (!result)
        *exception = js_caught();
    internals_unlock();
    return result;
}

JSValueRef library_new_function(const struct native_function *function)
{
    JSValueRef object = js_keep(JSObjectMakeFunctionWithCallback(js, NULL, dispatch));
    idmap_put(&functions, (intptr_t)object, (void *)function);
    return object;
}

static JSValueRef require(const JSValueRef *argv)
{
    struct span name;
    if (!js_get_text(argv[0], &name))
        return NULL;
    JSValueRef exports = library_load(name.data);
    js_free_text(name);
    return exports;
}

static bool run_library(const struct library *library, JSValueRef module)
{
    static const struct native_function function = { "require", require };
    static JSValueRef loader;
    loader = loader ? loader : library_new_function(&function);
    JSValueRef body = js_evaluate(js_new_string(span_of(library->source)), library->name);
    return body && js_call(body, ARGUMENTS(loader, module));
}

static bool fill_module(const char *name, JSValueRef module)
{
    JSValueRef exports = js_new_object();
    js_set(module, "exports", exports);
    for (const struct library *library = libraries; library->name; library++)
        if (strcmp(name, library->name) == 0)
            return run_library(library, module);

    struct span rest = span_of(name);
    bool is_native = span_take_prefix(&rest, "native:");
    for (const struct native *const *native = natives; is_native && *native; native++) {
        if (!span_is(rest, (*native)->name))
            continue;
        for (size_t i = 0; i < (*native)->count; i++)
            js_set(exports, (*native)->functions[i].name,
                   library_new_function(&(*native)->functions[i]));
        if ((*native)->init)
            (*native)->init(exports);
        return true;
    }
    js_throw("ReferenceError", "The runtime has no library named %s.", name);
    return false;
}

JSValueRef library_load(const char *name)
{
    modules = modules ? modules : js_keep(js_new_object());
    JSValueRef module = js_get(modules, name);
    if (!JSValueIsObject(js, module)) {
        js_set(modules, name, module = js_new_object());
        if (!fill_module(name, module)) { /* perhaps only because the stack was nearly full */
            js_set(modules, name, js_undefined);
            return NULL;
        }
    }
    return js_get(module, "exports");
}

JSValueRef library_call(const char *name, const char *function, size_t argc, const JSValueRef *argv)
{
    static struct callee {
        const char *name, *function;
        JSValueRef value;
    } callees[CALLEES_MAX];
    struct callee *callee = callees;
    while (callee < callees + CALLEES_MAX - 1 && callee->value &&
           (callee->name != name || callee->function != function))
        callee++;
    if (callee->value && callee->name == name && callee->function == function)
        return js_call(callee->value, argc, argv);
    JSValueRef exports = library_load(name);
    if (!exports)
        return NULL;
    JSValueRef value = js_keep(js_get(exports, function));
    js_drop(callee->value);
    *callee = (struct callee){ name, function, value };
    return js_call(value, argc, argv);
}
