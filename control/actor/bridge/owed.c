#include "actor/bridge/owed.h"

#include <stdlib.h>

#include "actor/bridge/values.h"
#include "actor/engine/events.h"
#include "actor/engine/jobs.h"
#include "actor/process/host.h"
#include "rpc/meter.h"

struct call {
    struct cap *result;
    struct payload *args; /* only while script has yet to take their slots */
    struct meter *meter;  /* the caller's, which the result counts against; or NULL */
    struct errand *errand;
    struct payload *value;
    struct event late;
};

static void call_free(void *object)
{
    struct call *call = object;
    errand_close(call->errand);
    cap_unref(call->result);
    payload_unref(call->args);
    meter_unref(call->meter);
    free(call);
}

static const struct handle_kind call_kind = { call_free, true };

JSValueRef owed_new(struct cap *result, struct payload *args, struct errand *errand)
{
    struct call *call = xmalloc(sizeof *call);
    *call = (struct call){ .result = result, .errand = errand };
    call->meter = meter_ref(args ? args->meter : NULL);
    if (args && args->slot_count)
        call->args = args;
    else /* a large message need not be held twice while the call runs */
        payload_unref(args);
    return handle_new(&call_kind, call);
}

JSValueRef owed_take_slots(JSValueRef handle)
{
    struct call *call = handle_get(handle, &call_kind);
    if (!call || !call->args)
        return call ? js_undefined : NULL;
    JSValueRef slots = unpack_slots(call->args);
    payload_unref(call->args);
    call->args = NULL;
    return slots;
}

/* A write need not be awaited, so a reply must not say that a refused one was made. */
static void reply(struct event *event)
{
    struct call *call = CONTAINER_OF(event, struct call, late);
    const char *lost = errand_lost_write(call->errand);
    if (lost) {
        char *text = xasprintf("A call failed: Error: %s", lost);
        host_log("error", span_of(text));
        free(text);
        payload_unref(call->value);
        cap_reject(call->result, payload_error("Error", "%s", lost));
    } else {
        /* The call has run, so it succeeds. Past the limit, the caller's next one is refused. */
        payload_unref(meter_hold(call->meter, call->value));
        cap_fulfill(call->result, call->value);
    }
    call_free(call);
}

JSValueRef owed_finish(JSValueRef handle, struct payload *value, bool failed)
{
    struct call *call = handle_take(handle, &call_kind);
    if (!call) {
        payload_unref(value);
        return NULL;
    }
    call->value = value;
    if (failed) {
        cap_reject(call->result, value);
        call_free(call);
    } else if (call->errand && jobs_may_lose_write()) {
        event_init(&call->late, reply);
        event_ungate(&call->late);
        event_post(&call->late);
    } else {
        reply(&call->late);
    }
    return js_undefined;
}
