#include <stdlib.h>

#include "actor/bridge/owed.h"
#include "actor/bridge/sessions.h"
#include "actor/bridge/stub.h"
#include "actor/bridge/target.h"
#include "actor/bridge/values.h"
#include "actor/engine/natives.h"
#include "actor/engine/tape.h"

static JSValueRef set_entries(const JSValueRef *argv)
{
    target_set_entry(sessions_entry(false), argv[0]);
    target_set_entry(sessions_entry(true), argv[1]);
    return js_undefined;
}

static JSValueRef main_cap(const JSValueRef *argv)
{
    return cap_handle(cap_ref(sessions_entry(false)));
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

static JSValueRef connect_to(const JSValueRef *argv)
{
    static const struct cap_ops ops = { .forward = outlet_forward, .dispose = outlet_dispose };
    struct span name;
    if (!js_get_text(argv[0], &name))
        return NULL;
    struct outlet *outlet = xmalloc(sizeof *outlet);
    *outlet = (struct outlet){ .name = span_dup(name) };
    js_free_text(name);
    return cap_handle(cap_new(CAP_OBJECT, &ops, outlet));
}

static JSValueRef new_target(const JSValueRef *argv)
{
    return cap_handle(target_new(CAP_OBJECT, argv[0], js_undefined));
}

static JSValueRef new_promise(const JSValueRef *argv)
{
    struct cap *promise = cap_new_promise();
    JSValueRef both = js_new_array();
    js_set_at(both, 0, owed_new(cap_ref(promise), NULL, NULL));
    js_set_at(both, 1, cap_handle(promise));
    return both;
}

/* ---- What takes a capability first ---- */

static JSValueRef duplicate(const JSValueRef *argv)
{
    struct cap *cap = handle_get(argv[0], &cap_kind);
    return cap ? cap_handle(cap_ref(cap)) : NULL;
}

static JSValueRef release(const JSValueRef *argv)
{
    struct cap *cap = handle_take(argv[0], &cap_kind);
    cap_unref(cap);
    return cap ? js_undefined : NULL;
}

static JSValueRef will_last(const JSValueRef *argv)
{
    return handle_will_last(argv[0], &cap_kind) ? js_undefined : NULL;
}

static JSValueRef call(const JSValueRef *argv)
{
    struct cap *cap = handle_get(argv[0], &cap_kind);
    if (!cap)
        return NULL;
    struct payload *args = JSValueIsUndefined(js, argv[3]) ? NULL : pack_take(argv[2], argv[3]);
    callers_now = errand_callers();
    struct cap *result = cap_call(cap, tape_read(argv[1], argv[2]), args);
    payload_unref(args);
    return cap_handle(result);
}

static JSValueRef wait_for(const JSValueRef *argv)
{
    struct cap *cap = handle_get(argv[0], &cap_kind);
    if (cap)
        stub_await(cap, argv[1]);
    return cap ? js_undefined : NULL;
}

static JSValueRef watch(const JSValueRef *argv)
{
    struct cap *cap = handle_get(argv[0], &cap_kind);
    if (cap)
        stub_watch(cap, argv[1]);
    return cap ? js_undefined : NULL;
}

static JSValueRef break_cap(const JSValueRef *argv)
{
    struct cap *cap = handle_get(argv[0], &cap_kind);
    if (cap)
        cap_reject(cap, pack_take(argv[1], argv[2]));
    return cap ? js_undefined : NULL;
}

/* ---- Calls and values ---- */

static JSValueRef take_slots(const JSValueRef *argv)
{
    return owed_take_slots(argv[0]);
}

static JSValueRef finish(const JSValueRef *argv)
{
    return owed_finish(argv[0], pack_take(argv[1], argv[2]), js_get_bool(argv[3]));
}

static JSValueRef add_cap(const JSValueRef *argv)
{
    struct cap *cap = handle_get(argv[1], &cap_kind);
    if (cap)
        pack_add_slot(argv[0], cap_ref(cap));
    return cap ? js_undefined : NULL;
}

static JSValueRef add_target(const JSValueRef *argv)
{
    static const enum cap_kind kinds[] = { CAP_OBJECT, CAP_READABLE, CAP_WRITABLE };
    enum cap_kind kind = kinds[js_get_size(argv[1]) % COUNT_OF(kinds)];
    pack_add_slot(argv[0], target_new(kind, argv[2], argv[3]));
    return js_undefined;
}

static JSValueRef drop_slots(const JSValueRef *argv)
{
    pack_drop(argv[0]);
    return js_undefined;
}

static JSValueRef is_well_formed(const JSValueRef *argv)
{
    return js_new_bool(pack_is_well_formed(argv[0], argv[1]));
}

static void init(JSValueRef exports)
{
    js_set(exports, "limits",
           js_share(kJSTypedArrayTypeFloat64Array, &pack_limits, sizeof pack_limits));
}

static const struct native_function functions[] = {
    { "setEntries", set_entries },
    { "mainCap", main_cap },
    { "connect", connect_to },
    { "newTarget", new_target },
    { "newPromise", new_promise },
    { "duplicate", duplicate },
    { "release", release },
    { "willLast", will_last },
    { "call", call },
    { "wait", wait_for },
    { "watch", watch },
    { "breakCap", break_cap },
    { "takeSlots", take_slots },
    { "finish", finish },
    { "addCap", add_cap },
    { "addTarget", add_target },
    { "dropSlots", drop_slots },
    { "isWellFormed", is_well_formed },
};

const struct native rpc_native = { "rpc", functions, COUNT_OF(functions), init };
