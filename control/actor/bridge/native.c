#include "actor/bridge/native.h"

#include <stdlib.h>

#include "actor/bridge/sessions.h"
#include "actor/bridge/stub.h"
#include "actor/bridge/target.h"
#include "actor/bridge/types.h"
#include "actor/bridge/values.h"
#include "actor/engine/awaits.h"

static JSValue prototypes(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    JSValue all = JS_NewObject(js);
    JS_SetPropertyStr(js, all, "target", JS_DupValue(js, intrinsics.target_prototype));
    JS_SetPropertyStr(js, all, "stub", stub_prototype(false));
    JS_SetPropertyStr(js, all, "promise", stub_prototype(true));
    return all;
}

static JSValue set_entries(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    if (!JS_IsObject(argv[0]) || !JS_IsObject(argv[1]))
        return js_throw("TypeError", "An entry point must be an object.");
    target_set_entry(sessions_entry(false), argv[0]);
    target_set_entry(sessions_entry(true), argv[1]);
    return JS_UNDEFINED;
}

static JSValue main_stub(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return stub_new(cap_ref(sessions_entry(false)));
}

/* A way out of the actor: its session is opened by the first call, and again if it has ended. */
struct outlet {
    char *name;
    struct cap *remote;
};

static struct cap *outlet_forward(void *self, struct span path, struct payload *args)
{
    struct outlet *outlet = self;
    if (!outlet->remote || outlet->remote->state != CAP_LIVE) {
        cap_unref(outlet->remote);
        outlet->remote = sessions_connect(span_of(outlet->name));
    }
    return cap_call(outlet->remote, path, args);
}

static void outlet_dispose(void *self)
{
    struct outlet *outlet = self;
    cap_unref(outlet->remote);
    free(outlet->name);
    free(outlet);
}

static JSValue connect_to(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    static const struct cap_ops ops = { .forward = outlet_forward, .dispose = outlet_dispose };
    struct span name;
    if (!js_get_text(argv[0], &name))
        return JS_EXCEPTION;
    awaits_watch();
    struct outlet *outlet = xmalloc(sizeof *outlet);
    *outlet = (struct outlet){ .name = span_dup(name) };
    js_free_text(name);
    return stub_new(cap_new(CAP_OBJECT, &ops, outlet));
}

static JSValue break_stub(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct cap *cap = stub_cap(argv[0]);
    if (!cap)
        return JS_EXCEPTION;
    cap_reject(cap, pack_thrown(argv[1]));
    cap_unref(cap);
    return JS_UNDEFINED;
}

static JSValue stub_for(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return stub_new(target_new(CAP_OBJECT, argv[0], JS_UNDEFINED));
}

static JSValue promise_for(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct cap *promise = cap_new_promise();
    target_settle(promise, JS_DupValue(js, argv[0]));
    return stub_new(promise);
}

static void init(void)
{
    types_init();
    stub_init();
    target_init();
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("prototypes", 0, prototypes),  JS_CFUNC_DEF("setEntries", 2, set_entries),
    JS_CFUNC_DEF("mainStub", 0, main_stub),     JS_CFUNC_DEF("connect", 1, connect_to),
    JS_CFUNC_DEF("breakStub", 2, break_stub),   JS_CFUNC_DEF("stubFor", 1, stub_for),
    JS_CFUNC_DEF("promiseFor", 1, promise_for),
};

const struct native rpc_native = { "rpc", functions, COUNT_OF(functions), init };
