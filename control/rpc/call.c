/* Takes a call to where it belongs: past promises, down a path through a value, to an object. */
#include <stdlib.h>

#include "rpc/cap.h"
#include "rpc/collections.h"
#include "rpc/meter.h"
#include "rpc/wire.h"

static void dispatch(struct cap *cap, struct span path, struct payload *args, struct cap *result);

/* A call that waits, either for its target or for the promises among its arguments. */
struct held_call {
    struct cap *target, *result;
    struct payload *args;
    size_t path_len;
    char path[];
};

static void release_call(void *arg, struct cap *awaited)
{
    struct held_call *call = arg;
    struct span path = { call->path, call->path_len };
    if (!call->target)
        dispatch(awaited, path, call->args, call->result);
    else if (awaited->state == CAP_REJECTED)
        cap_reject(call->result, payload_ref(awaited->value));
    else
        dispatch(call->target, path, awaited->value, call->result);
    cap_unref(call->target);
    cap_unref(call->result);
    payload_unref(call->args);
    free(call);
}

/* Waits for `awaited`, which stands for whichever of `target` and `args` is missing. */
static void hold_call(struct cap *awaited, struct cap *target, struct span path,
                      struct payload *args, struct cap *result)
{
    struct held_call *call = xmalloc(sizeof *call + path.len);
    call->target = target ? cap_ref(target) : NULL;
    call->args = args ? payload_ref(args) : NULL;
    call->result = cap_ref(result);
    call->path_len = path.len;
    memcpy(call->path, path.data, path.len);
    cap_await(awaited, release_call, call);
}

static void route(struct cap *cap, struct span path, struct payload *args, struct cap *result)
{
    if (cap_is_waiting(cap))
        hold_call(cap, NULL, path, args, result);
    else
        dispatch(cap, path, args, result);
}

static bool same_name(struct span a, struct span b)
{
    struct buf scratch_a = { 0 }, scratch_b = { 0 };
    bool same = span_equal(wire_unescape(a, &scratch_a), wire_unescape(b, &scratch_b));
    buf_free(&scratch_a);
    buf_free(&scratch_b);
    return same;
}

/* The member of an object or the element of an array that `name` picks; empty if there is none. */
static struct span member_of(struct span value, struct span name)
{
    struct span key, member;
    uint64_t index;
    if (wire_take(&value, '{')) {
        while (wire_take_string(&value, &key) && wire_take(&value, ':') &&
               wire_take_value(&value, WIRE_DEPTH_MAX, &member)) {
            if (same_name(key, name))
                return member;
            wire_take(&value, ',');
        }
    } else if (span_take_prefix(&value, "[[") && span_to_u64(name, &index)) {
        while (wire_take_value(&value, WIRE_DEPTH_MAX, &member)) {
            if (!index--)
                return member;
            wire_take(&value, ',');
        }
    }
    return (struct span){ 0 };
}

static void fulfill_with_part(struct cap *result, struct payload *value, struct span part)
{
    if (!part.len || part.len == value->text.len) {
        cap_fulfill(result,
                    part.len ? payload_ref(value) : payload_from_text(SPAN("[\"undefined\"]")));
        return;
    }
    struct payload *copy = payload_new();
    payload_put_part(copy, value, part);
    struct payload *error = payload_charge(copy, value);
    if (error)
        cap_reject(result, error);
    cap_fulfill(result, copy);
}

/* Walks `path` through a value until it ends or meets an object, which gets the rest of it. */
static void follow(struct payload *value, struct span path, struct payload *args,
                   struct cap *result)
{
    struct span at = buf_span(&value->text), rest = path, name = SPAN("the value");
    wire_take(&rest, '[');
    while (!(at.len && *at.data == WIRE_SLOT)) {
        if (!wire_take_string(&rest, &name) && !wire_take_number(&rest, &name)) {
            if (args)
                cap_reject(result, payload_error("TypeError", "'%.*s' is not a function.",
                                                 SPAN_ARGS(name)));
            else
                fulfill_with_part(result, value, at);
            return;
        }
        wire_take(&rest, ',');
        struct payload *error = meter_spend(value->meter, at.len);
        if (!error && (!at.len || span_is(at, "[\"undefined\"]")))
            error =
                payload_error("TypeError", "Cannot read properties of undefined (reading '%.*s')",
                              SPAN_ARGS(name));
        const char *collection = collection_type(at);
        if (!error && collection)
            error = payload_error("TypeError", "Await the %s before using its '%.*s'.", collection,
                                  SPAN_ARGS(name));
        if (error) {
            cap_reject(result, error);
            return;
        }
        at = member_of(at, name);
    }
    struct buf shorter = { 0 };
    buf_put_char(&shorter, '[');
    buf_put_span(&shorter, rest);
    route(payload_cap_at(value, at.data), buf_span(&shorter), args, result);
    buf_free(&shorter);
}

static bool asks_for_itself(struct span path, const struct payload *args)
{
    return !args && span_is(path, "[]");
}

static void dispatch(struct cap *cap, struct span path, struct payload *args, struct cap *result)
{
    if (cap->state == CAP_REJECTED) {
        cap_reject(result, payload_ref(cap->value));
    } else if (cap->state == CAP_FULFILLED) {
        follow(cap->value, path, args, result);
    } else if (asks_for_itself(path, args)) {
        cap_fulfill(result, payload_from_cap(cap_ref(cap)));
    } else if (cap->ops->forward) {
        cap_fulfill(result, payload_from_cap(cap->ops->forward(cap->self, path, args)));
    } else if (!cap->ops->deliver) {
        cap_reject(result, payload_error("TypeError", "This value has no methods to call."));
    } else if (args && payload_has_promise(args)) {
        struct cap *whole_args = cap_new_resolved(payload_ref(args));
        hold_call(whole_args, cap, path, NULL, result);
        cap_unref(whole_args);
    } else {
        cap->ops->deliver(cap->self, path, args, result);
    }
}

struct cap *cap_call(struct cap *cap, struct span path, struct payload *args)
{
    bool itself = asks_for_itself(path, args);
    if (itself && cap->kind == CAP_PROMISE)
        return cap_ref(cap);
    if (!itself && cap->state == CAP_LIVE && cap->ops->forward)
        return cap->ops->forward(cap->self, path, args);
    struct cap *result = cap_new_promise();
    route(cap, path, args, result);
    return result;
}
