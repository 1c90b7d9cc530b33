#include "actor/bridge/target.h"

#include <stdlib.h>

#include "actor/bridge/owed.h"
#include "actor/bridge/values.h"
#include "actor/engine/events.h"
#include "actor/engine/jobs.h"

struct target {
    struct event disposal;
    struct cap *cap; /* not a reference */
    enum cap_kind kind;
    JSValueRef object, owner;
    bool entry; /* the gadget itself, which need be no RpcTarget */
    bool ungated;
    bool taken; /* a stream that someone has received */
};

/* ---- Calls ---- */

struct delivery {
    struct event event;
    struct target *target; /* with a reference to its capability */
    struct cap *result;
    struct payload *args;
    size_t path_len;
    char path[];
};

static void delivery_run(struct event *event)
{
    struct delivery *op = CONTAINER_OF(event, struct delivery, event);
    const struct target *target = op->target;
    struct span path = { op->path, op->path_len };
    struct buf json = { 0 };
    buf_put_char(&json, '[');
    buf_put_span(&json, path);
    buf_put_text(&json, target->entry ? ",true" : ",false");
    if (op->args) {
        buf_put_text(&json, op->args->slot_count ? ",true," : ",false,");
        unpack_json(&json, op->args);
    }
    buf_put_char(&json, ']');
    JSValueRef call = owed_new(op->result, op->args, target->ungated ? NULL : errand_open(path));
    JSValueRef message = js_parse(&json);
    js_check(message ? library_call("lib:rpc", "deliver",
                                    ARGUMENTS(call, target->object, target->owner, message))
                     : NULL);
    errand_yield();
    cap_unref(target->cap);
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
    js_check(
        library_call("lib:rpc", "pipe", ARGUMENTS(op->target->object, cap_handle(op->result))));
    cap_unref(op->target->cap);
    free(op);
}

static void pipe_to(void *self, struct cap *sink)
{
    struct target *target = self;
    target->taken = true;
    delivery_new(target, SPAN(""), sink, piping_run);
}

JSValueRef target_take_stream(struct cap *readable)
{
    struct target *target = readable->self;
    target->taken = true;
    return target->object;
}

/* ---- Beginning and end ---- */

static void disposal_run(struct event *event)
{
    struct target *target = CONTAINER_OF(event, struct target, disposal);
    if (target->kind != CAP_READABLE)
        js_check(library_call("lib:rpc", "dispose", ARGUMENTS(target->object)));
    else if (!target->taken)
        js_check(library_call("lib:wire-streams", "abandon", ARGUMENTS(target->object)));
    js_drop(target->object);
    js_drop(target->owner);
    free(target);
}

static void dispose(void *self)
{
    struct target *target = self;
    event_init(&target->disposal, disposal_run);
    event_post(&target->disposal);
}

struct cap *target_new(enum cap_kind kind, JSValueRef object, JSValueRef owner)
{
    static const struct cap_ops callable = { .deliver = deliver, .dispose = dispose };
    static const struct cap_ops readable = { .pipe_to = pipe_to, .dispose = dispose };
    struct target *target = xmalloc(sizeof *target);
    *target = (struct target){
        .cap = cap_new(kind, kind == CAP_READABLE ? &readable : &callable, target),
        .kind = kind,
        .object = js_keep(object),
        .owner = js_keep(owner),
    };
    return target->cap;
}

struct cap *target_new_ungated(enum cap_kind kind, JSValueRef object)
{
    struct cap *cap = target_new(kind, object, js_undefined);
    ((struct target *)cap->self)->ungated = true;
    return cap;
}

struct cap *target_new_entry(void)
{
    return target_new(CAP_OBJECT, js_undefined, js_undefined);
}

void target_set_entry(struct cap *entry, JSValueRef object)
{
    struct target *target = entry->self;
    target->object = js_keep(object);
    target->entry = true;
}
