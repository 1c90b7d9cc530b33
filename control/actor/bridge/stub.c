#include "actor/bridge/stub.h"

#include <stdlib.h>

#include "actor/bridge/values.h"
#include "actor/engine/events.h"
#include "actor/engine/jobs.h"

struct wait {
    struct event event;
    struct cap *cap;
    JSValueRef callback;
};

static void wait_free(struct wait *wait)
{
    errand_release(wait->event.errand);
    cap_unref(wait->cap);
    js_drop(wait->callback);
    free(wait);
}

static void wait_run(struct event *event)
{
    struct wait *wait = CONTAINER_OF(event, struct wait, event);
    struct buf json = { 0 };
    unpack_json(&json, wait->cap->value);
    JSValueRef value = js_parse(&json), slots = unpack_slots(wait->cap->value);
    JSValueRef failed = js_new_bool(!value || wait->cap->state == CAP_REJECTED);
    js_check(js_call(wait->callback, ARGUMENTS(value ? value : js_caught(), slots, failed)));
    wait_free(wait);
}

static struct wait *wait_new(JSValueRef callback)
{
    struct wait *wait = xmalloc(sizeof *wait);
    *wait = (struct wait){ .callback = js_keep(callback) };
    event_init(&wait->event, wait_run);
    return wait;
}

static void settled(void *arg, struct cap *cap)
{
    struct wait *wait = arg;
    wait->cap = cap_ref(cap);
    event_post(&wait->event);
}

void stub_await(struct cap *cap, JSValueRef callback)
{
    struct cap *promise = cap_new_resolved(payload_from_cap(cap_ref(cap)));
    cap_await(promise, settled, wait_new(callback));
    cap_unref(promise);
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

void stub_watch(struct cap *cap, JSValueRef callback)
{
    struct wait *wait = wait_new(callback);
    callers_now = errand_callers();
    event_detach(&wait->event); /* the call is not waiting for this */
    cap_watch(cap, maybe_broken, wait);
}
