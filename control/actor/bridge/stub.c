#include "actor/bridge/stub.h"

#include <stdlib.h>

#include "actor/bridge/types.h"
#include "actor/bridge/values.h"
#include "actor/engine/events.h"
#include "rpc/wire.h"

#define DISPOSED "RPC stub used after being disposed. Call dup() to keep a stub that was passed in."

struct stub {
    struct cap *cap; /* NULL once disposed of */
    struct buf path; /* the names so far, with commas between and no brackets */
    bool promise;
    JSValue site; /* the stack at the call that it is the promise of, if that is kept */
};

static JSClassID stub_class;
static JSValue prototypes[2];
static bool keeps_sites;

static struct stub *stub_of(JSValueConst value)
{
    return JS_GetOpaque(value, stub_class);
}

bool stub_is(JSValueConst value)
{
    return stub_of(value) != NULL;
}

JSValue stub_prototype(bool promise)
{
    return JS_DupValue(js, prototypes[promise]);
}

static JSValue wrap(struct cap *cap, bool promise)
{
    struct stub *stub = xmalloc(sizeof *stub);
    *stub = (struct stub){ .cap = cap, .promise = promise, .site = JS_UNDEFINED };
    JSValue object = JS_NewObjectProtoClass(js, prototypes[promise], stub_class);
    JS_SetOpaque(object, stub);
    return object;
}

JSValue stub_new(struct cap *cap)
{
    return wrap(cap, cap->kind == CAP_PROMISE);
}

static void finalize(JSRuntime *runtime, JSValue object)
{
    struct stub *stub = stub_of(object);
    cap_unref(stub->cap);
    buf_free(&stub->path);
    JS_FreeValueRT(runtime, stub->site);
    free(stub);
}

struct cap *stub_call(JSValueConst value, struct span path, struct payload *args)
{
    const struct stub *stub = stub_of(value);
    if (!stub->cap)
        return cap_new_rejected(payload_error("Error", DISPOSED));
    struct buf whole = { 0 };
    wire_take(&path, '[');
    buf_put_char(&whole, '[');
    buf_put_span(&whole, buf_span(&stub->path));
    if (stub->path.len && path.len > 1)
        buf_put_char(&whole, ',');
    buf_put_span(&whole, path);
    callers_now = errand_callers();
    struct cap *result = cap_call(stub->cap, buf_span(&whole), args);
    buf_free(&whole);
    return result;
}

struct cap *stub_cap(JSValueConst value)
{
    const struct stub *stub = JS_GetOpaque2(js, value, stub_class);
    if (stub && !stub->cap)
        js_throw("Error", DISPOSED);
    if (!stub || !stub->cap)
        return NULL;
    return stub->path.len ? stub_call(value, SPAN("[]"), NULL) : cap_ref(stub->cap);
}

void stub_keep_call_sites(void)
{
    keeps_sites = true;
}

static JSValue current_stack(void)
{
    js_throw("Error", "here");
    JSValue error = JS_GetException(js), stack = JS_GetPropertyStr(js, error, "stack");
    JS_FreeValue(js, error);
    if (JS_IsString(stack))
        return stack;
    JS_FreeValue(js, JS_IsException(stack) ? JS_GetException(js) : stack);
    return JS_UNDEFINED;
}

static JSValue call(JSContext *context, JSValueConst callee, JSValueConst self, int argc,
                    JSValueConst *argv, int flags)
{
    struct payload *args = pack_arguments(argc, argv);
    if (!args)
        return JS_EXCEPTION;
    JSValue result = stub_new(stub_call(callee, SPAN("[]"), args));
    payload_unref(args);
    if (keeps_sites && stub_of(result))
        stub_of(result)->site = current_stack();
    return result;
}

static JSValue get_property(JSContext *context, JSValueConst object, JSAtom name,
                            JSValueConst receiver)
{
    const struct stub *stub = stub_of(object);
    JSValue key = JS_AtomToValue(js, name), prototype = prototypes[stub->promise];
    struct span text;
    bool remote = !JS_IsSymbol(key) && name != intrinsics.then && name != intrinsics.to_json &&
                  !JS_HasProperty(js, prototype, name) && js_get_text(key, &text);
    JS_FreeValue(js, key);
    if (!remote)
        return JS_GetProperty(js, prototype, name);

    JSValue property = wrap(stub->cap ? cap_ref(stub->cap) : NULL, true);
    struct buf *path = &stub_of(property)->path;
    buf_put_span(path, buf_span(&stub->path));
    if (path->len)
        buf_put_char(path, ',');
    wire_put_string(path, text);
    js_free_text(text);
    return property;
}

static JSValue dispose(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct stub *stub = stub_of(self);
    if (stub) {
        cap_unref(stub->cap);
        stub->cap = NULL;
    }
    return JS_UNDEFINED;
}

void stub_dispose_all(JSValueConst stubs)
{
    if (!JS_IsObject(stubs))
        return;
    uint32_t count = (uint32_t)JS_VALUE_GET_INT(JS_GetProperty(js, stubs, intrinsics.length));
    for (uint32_t i = 0; i < count; i++) {
        JSValue stub = JS_GetPropertyUint32(js, stubs, i);
        dispose(js, stub, 0, NULL);
        JS_FreeValue(js, stub);
    }
}

static JSValue dup_stub(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct cap *cap = stub_cap(self);
    return cap ? wrap(cap, false) : JS_EXCEPTION;
}

/* ---- Waiting: for a promise's value, or for a stub to break ---- */

struct wait {
    struct event event;
    struct cap *cap;
    JSValue callbacks[2]; /* for a value, and for an error */
    JSValue stub;         /* kept from the collector, which would otherwise release it */
    JSValue site;
};

static void wait_free(struct wait *wait)
{
    errand_release(wait->event.errand);
    cap_unref(wait->cap);
    JS_FreeValue(js, wait->callbacks[0]);
    JS_FreeValue(js, wait->callbacks[1]);
    JS_FreeValue(js, wait->stub);
    JS_FreeValue(js, wait->site);
    free(wait);
}

static JSValue dispose_result(JSContext *context, JSValueConst self, int argc, JSValueConst *argv,
                              int magic, JSValue *data)
{
    stub_dispose_all(data[0]);
    return JS_UNDEFINED;
}

static void wait_run(struct event *event)
{
    struct wait *wait = CONTAINER_OF(event, struct wait, event);
    JSValue stubs = JS_UNDEFINED, value = unpack(wait->cap->value, &stubs);
    bool failed = JS_IsException(value) || wait->cap->state == CAP_REJECTED;
    if (JS_IsException(value))
        value = JS_GetException(js);
    else if (!failed && JS_IsObject(value) && !stub_is(value))
        JS_DefinePropertyValue(js, value, intrinsics.dispose,
                               JS_NewCFunctionData(js, dispose_result, 0, 0, 1, &stubs),
                               JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE);
    if (failed && JS_IsString(wait->site) && JS_IsError(js, value))
        JS_DefinePropertyValueStr(js, value, "stack", JS_DupValue(js, wait->site),
                                  JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE);
    js_call_logged(wait->callbacks[failed], JS_UNDEFINED, 1, &value);
    JS_FreeValue(js, value);
    JS_FreeValue(js, stubs);
    wait_free(wait);
}

static struct wait *wait_new(JSValueConst stub)
{
    struct wait *wait = xmalloc(sizeof *wait);
    *wait = (struct wait){ .callbacks = { JS_UNDEFINED, JS_UNDEFINED },
                           .stub = JS_DupValue(js, stub),
                           .site = JS_UNDEFINED };
    event_init(&wait->event, wait_run);
    return wait;
}

static void settled(void *arg, struct cap *cap)
{
    struct wait *wait = arg;
    wait->cap = cap_ref(cap);
    event_post(&wait->event);
}

static JSValue then(JSContext *context, JSValueConst self, int argc, JSValueConst *argv, int method)
{
    static const char *const methods[] = { "then", "catch", "finally" };
    struct cap *cap = stub_cap(self);
    if (!cap)
        return JS_EXCEPTION;
    struct wait *wait = wait_new(JS_UNDEFINED);
    wait->site = JS_DupValue(js, stub_of(self)->site);
    JSValue promise = JS_NewPromiseCapability(js, wait->callbacks);
    cap = cap_new_resolved(payload_from_cap(cap));
    cap_await(cap, settled, wait);
    cap_unref(cap);

    JSAtom name = JS_NewAtom(js, methods[method]);
    JSValue result = JS_Invoke(js, promise, name, argc, argv);
    JS_FreeAtom(js, name);
    JS_FreeValue(js, promise);
    return result;
}

static void maybe_broken(void *arg, struct cap *cap)
{
    struct cap *inner = cap && cap->state == CAP_FULFILLED ? payload_root_cap(cap->value) : NULL;
    if (inner)
        cap_watch(inner, maybe_broken, arg);
    else if (cap && cap->state == CAP_REJECTED)
        settled(arg, cap);
    else
        wait_free(arg);
}

static JSValue on_rpc_broken(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    const struct stub *stub = JS_GetOpaque2(js, self, stub_class);
    if (!stub)
        return JS_EXCEPTION;
    if (!stub->cap)
        return js_throw("Error", DISPOSED);
    struct wait *wait = wait_new(self);
    callers_now = errand_callers();
    event_detach(&wait->event); /* the call is not waiting for this */
    wait->callbacks[1] = JS_DupValue(js, argv[0]);
    cap_watch(stub->cap, maybe_broken, wait);
    /* On Cloudflare OS this is itself a remote call, so gadgets may await or catch it. */
    return stub_new(cap_new_resolved(payload_from_text(SPAN("[\"undefined\"]"))));
}

static const JSCFunctionListEntry stub_methods[] = {
    JS_CFUNC_DEF("dup", 0, dup_stub),
    JS_CFUNC_DEF("onRpcBroken", 1, on_rpc_broken),
    JS_PROP_STRING_DEF("[Symbol.toStringTag]", "RpcStub", JS_PROP_CONFIGURABLE),
};

static const JSCFunctionListEntry promise_methods[] = {
    JS_CFUNC_MAGIC_DEF("then", 2, then, 0),
    JS_CFUNC_MAGIC_DEF("catch", 1, then, 1),
    JS_CFUNC_MAGIC_DEF("finally", 1, then, 2),
    JS_PROP_STRING_DEF("[Symbol.toStringTag]", "RpcPromise", JS_PROP_CONFIGURABLE),
};

void stub_init(void)
{
    static JSClassExoticMethods exotic = { .get_property = get_property };
    JS_NewClass(JS_GetRuntime(js), JS_NewClassID(&stub_class),
                &(JSClassDef){ "RpcStub", .finalizer = finalize, .call = call, .exotic = &exotic });
    prototypes[false] = JS_NewObject(js);
    prototypes[true] = JS_NewObjectProto(js, prototypes[false]);
    JS_SetPropertyFunctionList(js, prototypes[false], stub_methods, COUNT_OF(stub_methods));
    JS_SetPropertyFunctionList(js, prototypes[true], promise_methods, COUNT_OF(promise_methods));
    JS_DefinePropertyValue(js, prototypes[false], intrinsics.dispose,
                           JS_NewCFunction(js, dispose, "[Symbol.dispose]", 0),
                           JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE);
}
