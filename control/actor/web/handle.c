#include "actor/web/handle.h"

#include <stdlib.h>

struct handle {
    const struct handle_kind *kind;
    void *object;
};

static JSClassID class_id;

static void finalize(JSRuntime *runtime, JSValue value)
{
    struct handle *handle = JS_GetOpaque(value, class_id);
    handle->kind->release(handle->object);
    free(handle);
}

JSValue handle_new(const struct handle_kind *kind, void *object)
{
    static const JSClassDef definition = { "Handle", .finalizer = finalize };
    if (!class_id)
        JS_NewClass(JS_GetRuntime(js), JS_NewClassID(&class_id), &definition);

    struct handle *handle = xmalloc(sizeof *handle);
    *handle = (struct handle){ kind, object };
    JSValue value = JS_NewObjectClass(js, (int)class_id);
    JS_SetOpaque(value, handle);
    return value;
}

void *handle_get(JSValueConst value, const struct handle_kind *kind)
{
    struct handle *handle = class_id ? JS_GetOpaque(value, class_id) : NULL;
    if (handle && handle->kind == kind)
        return handle->object;
    js_throw("TypeError", "Illegal invocation");
    return NULL;
}
