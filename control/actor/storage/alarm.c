#include "actor/storage/alarm.h"

#include "actor/engine/events.h"
#include "actor/process/host.h"
#include "actor/storage/store.h"

static struct event next_step;
static struct errand *errand; /* until the handler has ended */

static void run(struct event *event)
{
    JSValue attempt = library_call("lib:alarm", "claimAlarm", 0, NULL);
    if (JS_IsException(attempt))
        host_fatal("%s", js_describe(JS_GetException(js)));
    /* The attempt is on record before the handler has a chance to end the actor. */
    store_commit();
    host_flush();
    errand = errand_open(SPAN("alarm"));
    js_call_logged(attempt, JS_UNDEFINED, 0, NULL);
    errand_yield();
    JS_FreeValue(js, attempt);
}

void alarm_wake(uint16_t caller)
{
    callers_now = (struct callers){ { caller } };
    event_init(&next_step, run);
    event_detach(&next_step);
    event_post(&next_step);
}

static void answer(struct event *event)
{
    store_commit();
    frame_put(&host_out, FRAME_ALARM, 0, SPAN(""));
    frame_put(&host_out, FRAME_COMMIT, 0, SPAN("")); /* with which cosd corrects its index */
}

static JSValue alarm_ended(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    errand_close(errand);
    errand = NULL;
    event_init(&next_step, answer);
    event_post(&next_step);
    return JS_UNDEFINED;
}

static JSValue alarm_read(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return js_new_string(store_get(SPAN(STORE_ALARM_FIELD)));
}

static JSValue alarm_write(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span text;
    if (!js_get_text(argv[0], &text))
        return JS_EXCEPTION;
    const char *refusal = store_put(SPAN(STORE_ALARM_FIELD), text);
    js_free_text(text);
    return refusal ? js_throw("Error", "%s", refusal) : JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("readAlarm", 0, alarm_read),
    JS_CFUNC_DEF("writeAlarm", 1, alarm_write),
    JS_CFUNC_DEF("alarmEnded", 0, alarm_ended),
};

const struct native alarm_native = { "alarm", functions, COUNT_OF(functions), NULL };
