#include "actor/storage/alarm.h"

#include "actor/engine/events.h"
#include "actor/engine/jobs.h"
#include "actor/process/host.h"
#include "actor/storage/store.h"

static struct event next_step;
static struct errand *errand; /* until the handler has ended */

static void run(struct event *event)
{
    JSValueRef attempt = library_call("lib:alarm", "claimAlarm", 0, NULL);
    if (!attempt)
        host_fatal("%s", js_describe(js_caught()));
    /* The attempt is on record before the handler has a chance to end the actor. */
    store_commit();
    host_flush();
    errand = errand_open(SPAN("alarm"));
    js_check(js_call(attempt, 0, NULL));
    errand_yield();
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

static JSValueRef alarm_ended(const JSValueRef *argv)
{
    errand_close(errand);
    errand = NULL;
    event_init(&next_step, answer);
    event_post(&next_step);
    return js_undefined;
}

static JSValueRef alarm_read(const JSValueRef *argv)
{
    return js_new_string(store_get(SPAN(STORE_ALARM_FIELD)));
}

static JSValueRef alarm_write(const JSValueRef *argv)
{
    struct span text;
    if (!js_get_text(argv[0], &text))
        return NULL;
    const char *refusal = store_put(SPAN(STORE_ALARM_FIELD), text);
    js_free_text(text);
    return refusal ? js_throw("Error", "%s", refusal) : js_undefined;
}

static const struct native_function functions[] = {
    { "readAlarm", alarm_read },
    { "writeAlarm", alarm_write },
    { "alarmEnded", alarm_ended },
};

const struct native alarm_native = { "alarm", functions, COUNT_OF(functions), NULL };
