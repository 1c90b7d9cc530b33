#include "actor/bridge/target.h"

#include <stdlib.h>

#include "actor/bridge/names.h"
#include "actor/bridge/stub.h"
#include "actor/bridge/types.h"
#include "actor/bridge/values.h"
#include "actor/engine/awaits.h"
#include "actor/engine/events.h"
#include "rpc/meter.h"
#include "rpc/wire.h"

struct target {
    struct event disposal;
    struct cap *cap; /* not a reference */
    enum cap_kind kind;
    JSValue object, owner;
    bool entry; /* the gadget itself, which is no RpcTarget */
    bool ungated;
    bool taken; /* a stream that someone has received */
};

/* ---- Results ---- */

/* A call whose promise is pending. The promise owns it, through an object of this class. */
static JSClassID pending_class;

struct pending {
    struct cap *result;
    JSValue stubs;         /* among the arguments; they last until the call ends */
    struct meter *meter;   /* the caller's, which the result counts against; or NULL */
    struct errand *errand; /* until it is closed; or NULL */
};

static void finish(struct pending *call, JSValueConst value, JSValueConst owner, bool threw)
{
    /* A write need not be awaited, so a reply must not say that a refused one was made. */
    js_notice_lost_writes();
    const char *lost = threw ? NULL : errand_lost_write(call->errand);
    if (lost)
        js_throw("Error", "%s", lost);
    struct payload *packed = threw || lost ? NULL : pack(value, owner);
    if (packed) {
        /* The call has run, so it succeeds. Past the limit, the caller's next one is refused. */
        payload_unref(meter_hold(call->meter, packed));
        cap_fulfill(call->result, packed);
    } else {
        JSValue thrown = threw ? JS_DupValue(js, value) : JS_GetException(js);
        js_log_thrown("A call failed:", thrown);
        cap_reject(call->result, pack_thrown(thrown));
        JS_FreeValue(js, thrown);
    }
    stub_dispose_all(call->stubs);
    errand_close(call->errand);
    call->errand = NULL;
}

static JSValue pending_settled(JSContext *context, JSValueConst self, int argc, JSValueConst *argv,
                               int threw, JSValue *data)
{
    finish(JS_GetOpaque(data[0], pending_class), argv[0], JS_UNDEFINED, threw);
    return JS_UNDEFINED;
}

static void pending_finalize(JSRuntime *runtime, JSValue object)
{
    struct pending *call = JS_GetOpaque(object, pending_class);
    errand_close(call->errand);
    cap_unref(call->result);
    JS_FreeValueRT(runtime, call->stubs);
    meter_unref(call->meter);
    free(call);
}

/* The `then` to wait for `value` with; undefined if it is a value already; or an exception. */
static JSValue then_of(JSValueConst value)
{
    if (!JS_IsObject(value))
        return JS_UNDEFINED;
    JSValue then = JS_GetProperty(js, value, intrinsics.then);
    if (JS_IsException(then) || JS_IsFunction(js, then))
        return then;
    JS_FreeValue(js, then);
    return JS_UNDEFINED;
}

/* Takes `value`. */
static void finish_when_ready(struct pending *call, JSValue value, JSValueConst owner)
{
    JSValue then = JS_IsException(value) ? value : then_of(value), outcome = then;
    if (JS_IsUndefined(then)) {
        finish(call, value, owner, false);
    } else if (!JS_IsException(then)) {
        struct pending *kept = xmalloc(sizeof *kept);
        *kept = (struct pending){ cap_ref(call->result), JS_DupValue(js, call->stubs),
                                  meter_ref(call->meter), call->errand };
        call->errand = NULL;
        JSValue holder = JS_NewObjectProtoClass(js, JS_NULL, pending_class);
        JS_SetOpaque(holder, kept);
        JSValue callbacks[] = { JS_NewCFunctionData(js, pending_settled, 1, false, 1, &holder),
                                JS_NewCFunctionData(js, pending_settled, 1, true, 1, &holder) };
        outcome = awaits_then_unwatched(then, value, callbacks);
        JS_FreeValue(js, callbacks[0]);
        JS_FreeValue(js, callbacks[1]);
        JS_FreeValue(js, holder);
        JS_FreeValue(js, then);
    }
    if (JS_IsException(outcome))
        finish(call, outcome = JS_GetException(js), JS_UNDEFINED, true);
    JS_FreeValue(js, outcome);
    JS_FreeValue(js, value);
}

void target_settle(struct cap *result, JSValue value)
{
    finish_when_ready(&(struct pending){ result, JS_UNDEFINED, NULL, NULL }, value, JS_UNDEFINED);
}

/* ---- What a caller can reach ---- */

static bool kept_from_rpc(struct span name, bool entry)
{
    static const char *const of_entries[] = {
        "ctx",
        "env",
        "alarm",
        "fetch",
        "connect",
        "webSocketMessage",
        "webSocketClose",
        "webSocketError",
    };
    for (size_t i = 0; entry && i < COUNT_OF(of_entries); i++)
        if (span_is(name, of_entries[i]))
            return true;
    return false;
}

/* True if `name` is on the object's class as a getter or a function. Runs no getter. */
static bool is_class_member(JSValueConst object, JSAtom name)
{
    JSPropertyDescriptor found;
    JSValue holder = JS_DupValue(js, object);
    int depth = 0, has = 0;
    for (; JS_IsObject(holder) && depth < PROTOTYPES_MAX; depth++) {
        if ((has = JS_GetOwnProperty(js, &found, holder, name)))
            break;
        JSValue next = JS_GetPrototype(js, holder);
        JS_FreeValue(js, holder);
        holder = next;
    }
    bool every_objects = type_same(holder, intrinsics.object_prototype);
    JS_FreeValue(js, holder);
    if (has <= 0) /* a Proxy's `get` trap may stand in for a class */
        return !has && JS_GetClassID(object) == intrinsics.proxy_class;
    bool member =
        depth && !every_objects && (found.flags & JS_PROP_GETSET || JS_IsFunction(js, found.value));
    JS_FreeValue(js, found.value);
    JS_FreeValue(js, found.getter);
    JS_FreeValue(js, found.setter);
    return member;
}

static bool is_own_data(JSValueConst object, JSAtom name)
{
    JSPropertyDescriptor found;
    if (JS_GetOwnProperty(js, &found, object, name) <= 0)
        return false;
    JS_FreeValue(js, found.value);
    JS_FreeValue(js, found.getter);
    JS_FreeValue(js, found.setter);
    return found.flags & JS_PROP_ENUMERABLE;
}

/* One step along a path. */
static JSValue reach(JSValueConst object, struct span raw_name, bool entry)
{
    enum object_type type = entry                 ? TYPE_TARGET
                            : JS_IsObject(object) ? type_of(object)
                                                  : TYPE_OTHER;
    JSAtom name = name_from_wire(raw_name);
    const char *text = JS_AtomToCString(js, name);
    bool open = !type_is_reserved(name) && !kept_from_rpc(span_of(text), entry);
    JSValue value = JS_UNDEFINED;
    if (type == TYPE_TARGET)
        value = open && is_class_member(object, name)
                    ? JS_GetProperty(js, object, name)
                    : js_throw("TypeError",
                               "The RPC receiver does not implement the method \"%s\".", text);
    else if (open && type <= TYPE_FUNCTION && is_own_data(object, name))
        value = JS_GetProperty(js, object, name);
    JS_FreeCString(js, text);
    JS_FreeAtom(js, name);
    return value;
}

/* ---- Calls ---- */

struct delivery {
    struct event event;
    struct target *target; /* with a reference to its capability */
    struct cap *result;
    struct payload *args;
    size_t path_len;
    char path[];
};

static JSValue apply(JSValueConst function, JSValueConst self, struct payload **args,
                     JSValue *stubs)
{
    enum { ARGUMENTS_MAX = 65534 };
    JSValue list = unpack(*args, stubs);
    payload_unref(*args); /* a large message need not be held twice while the call runs */
    *args = NULL;
    if (JS_IsException(list))
        return list;
    int count = JS_VALUE_GET_INT(JS_GetProperty(js, list, intrinsics.length));
    if (count > ARGUMENTS_MAX) {
        JS_FreeValue(js, list);
        return js_throw("RangeError", "A call is over the limit of %d arguments.", ARGUMENTS_MAX);
    }
    JSValue *argv = xmalloc((size_t)count * sizeof *argv);
    for (int i = 0; i < count; i++)
        argv[i] = JS_GetPropertyUint32(js, list, (uint32_t)i);
    JS_FreeValue(js, list);
    JSValue result = JS_Call(js, function, self, count, argv);
    while (count--)
        JS_FreeValue(js, argv[count]);
    free(argv);
    return result;
}

/* The path has met a stub or a promise, which takes over the `rest` of it. */
static JSValue pass_on(JSValueConst value, struct span rest, struct payload *args)
{
    struct buf path = { 0 };
    buf_put_char(&path, '[');
    buf_put_span(&path, rest);
    struct cap *result;
    if (stub_is(value)) {
        result = stub_call(value, buf_span(&path), args);
    } else {
        struct cap *promise = cap_new_promise();
        target_settle(promise, JS_DupValue(js, value));
        result = cap_call(promise, buf_span(&path), args);
        cap_unref(promise);
    }
    buf_free(&path);
    return stub_new(result);
}

static bool is_promise(JSValueConst value)
{
    return (int)JS_PromiseState(js, value) >= 0;
}

static void delivery_run(struct event *event)
{
    struct delivery *op = CONTAINER_OF(event, struct delivery, event);
    struct span rest = { op->path, op->path_len }, name = SPAN("the stub");
    struct pending call = { op->result, JS_UNDEFINED, meter_ref(op->args ? op->args->meter : NULL),
                            op->target->ungated ? NULL : errand_open(rest) };
    JSValue value = JS_DupValue(js, op->target->object), owner = JS_DupValue(js, op->target->owner);
    wire_take(&rest, '[');

    bool elsewhere = false;
    for (bool entry = op->target->entry; !JS_IsException(value); entry = false) {
        elsewhere = stub_is(value) || is_promise(value);
        if (elsewhere || (!wire_take_string(&rest, &name) && !wire_take_number(&rest, &name)))
            break;
        wire_take(&rest, ',');
        JS_FreeValue(js, owner);
        owner = value;
        value = reach(owner, name, entry);
    }

    JSValue outcome;
    if (elsewhere)
        outcome = pass_on(value, rest, op->args);
    else if (!op->args || JS_IsException(value))
        outcome = JS_DupValue(js, value);
    else if (JS_IsFunction(js, value))
        outcome = apply(value, owner, &op->args, &call.stubs);
    else
        outcome = js_throw("TypeError", "\"%.*s\" is not a function.", SPAN_ARGS(name));
    finish_when_ready(&call, outcome, owner);
    errand_yield();

    meter_unref(call.meter);
    JS_FreeValue(js, call.stubs);
    JS_FreeValue(js, value);
    JS_FreeValue(js, owner);
    payload_unref(op->args);
    cap_unref(op->result);
    cap_unref(op->target->cap);
    free(op);
}

static struct delivery *delivery_new(struct target *target, struct span path, struct cap *result,
                                     void (*run)(struct event *))
{
    struct delivery *op = xmalloc(sizeof *op + path.len);
    *op = (struct delivery){ .target = target, .result = cap_ref(result), .path_len = path.len };
    memcpy(op->path, path.data, path.len);
    cap_ref(target->cap);
    event_init(&op->event, run);
    event_detach(&op->event);
    if (target->ungated)
        event_ungate(&op->event);
    event_post(&op->event);
    return op;
}

static void deliver(void *self, struct span path, struct payload *args, struct cap *result)
{
    delivery_new(self, path, result, delivery_run)->args = args ? payload_ref(args) : NULL;
}

/* ---- Streams ---- */

static void piping_run(struct event *event)
{
    struct delivery *op = CONTAINER_OF(event, struct delivery, event);
    JSValue argv[] = { op->target->object, stub_new(op->result) };
    js_check(library_call("lib:wire-streams", "pipe", 2, argv));
    JS_FreeValue(js, argv[1]);
    cap_unref(op->target->cap);
    free(op);
}

static void pipe_to(void *self, struct cap *sink)
{
    struct target *target = self;
    target->taken = true;
    delivery_new(target, SPAN(""), sink, piping_run);
}

JSValueConst target_take_stream(struct cap *readable)
{
    struct target *target = readable->self;
    target->taken = true;
    return target->object;
}

/* ---- Beginning and end ---- */

static void disposal_run(struct event *event)
{
    struct target *target = CONTAINER_OF(event, struct target, disposal);
    if (target->kind != CAP_READABLE) {
        JSValue method = JS_GetProperty(js, target->object, intrinsics.dispose);
        if (JS_IsFunction(js, method))
            js_call_logged(method, target->object, 0, NULL);
        js_check(method);
    } else if (!target->taken) {
        js_check(library_call("lib:wire-streams", "abandon", 1, &target->object));
    }
    JS_FreeValue(js, target->object);
    JS_FreeValue(js, target->owner);
    free(target);
}

static void dispose(void *self)
{
    struct target *target = self;
    event_init(&target->disposal, disposal_run);
    event_post(&target->disposal);
}

struct cap *target_new(enum cap_kind kind, JSValueConst object, JSValueConst owner)
{
    static const struct cap_ops callable = { .deliver = deliver, .dispose = dispose };
    static const struct cap_ops readable = { .pipe_to = pipe_to, .dispose = dispose };
    struct target *target = xmalloc(sizeof *target);
    *target = (struct target){
        .cap = cap_new(kind, kind == CAP_READABLE ? &readable : &callable, target),
        .kind = kind,
        .object = JS_DupValue(js, object),
        .owner = JS_DupValue(js, owner),
    };
    return target->cap;
}

struct cap *target_new_ungated(enum cap_kind kind, JSValueConst object)
{
    struct cap *cap = target_new(kind, object, JS_UNDEFINED);
    ((struct target *)cap->self)->ungated = true;
    return cap;
}

struct cap *target_new_entry(void)
{
    return target_new(CAP_OBJECT, JS_UNDEFINED, JS_UNDEFINED);
}

void target_set_entry(struct cap *entry, JSValueConst object)
{
    struct target *target = entry->self;
    target->object = JS_DupValue(js, object);
    target->entry = type_of(object) != TYPE_TARGET;
}

void target_init(void)
{
    JS_NewClass(JS_GetRuntime(js), JS_NewClassID(&pending_class),
                &(JSClassDef){ "PendingCall", .finalizer = pending_finalize });
}
