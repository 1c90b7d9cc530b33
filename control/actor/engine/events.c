#include "actor/engine/events.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "actor/engine/awaits.h"
#include "actor/process/host.h"
#include "actor/process/limit_met.h"
#include "actor/process/limits.h"
#include "base/idmap.h"

enum { TIMERS_MAX = 10000, SECTION_SECONDS_MAX = 30, SLEEP_MS_MAX = 3600 * 1000 };

static const uint64_t UNGATED = UINT64_MAX;

struct timer {
    struct event event; /* in `timers` until it is due, then in `queue` */
    int32_t id;
    double due, period; /* the period is negative unless it repeats */
    JSValue callback;
};

struct section {
    struct event event; /* in `entering`, then in `sections` with its own stamp */
    double deadline;
    JSValue callback;
};

static struct list queue = LIST_OF(queue), entering = LIST_OF(entering);
static struct list timers = LIST_OF(timers), sections = LIST_OF(sections);
static struct idmap timers_by_id;
static uint64_t last_stamp, turns;
static double started;
static bool in_turn;

double events_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6 - started;
}

void events_start(void)
{
    started += events_now();
}

static struct event *event_at(struct list *link)
{
    return CONTAINER_OF(link, struct event, link);
}

static uint64_t gate(void)
{
    return list_empty(&sections) ? 0 : event_at(sections.prev)->stamp;
}

void event_init(struct event *event, void (*run)(struct event *event))
{
    *event = (struct event){ .stamp = in_turn ? gate() : 0, .errand = errand_hold(), .run = run };
    list_init(&event->link);
}

void event_detach(struct event *event)
{
    errand_release(event->errand);
    event->errand = errand_new();
}

void event_ungate(struct event *event)
{
    event->stamp = UNGATED;
}

void event_post(struct event *event)
{
    list_append(&queue, &event->link);
}

static struct event *first_admitted(struct list *events)
{
    uint64_t least = gate();
    for (struct list *link = events->next; link != events; link = link->next)
        if (event_at(link)->stamp >= least)
            return event_at(link);
    return NULL;
}

uint64_t events_turn(void)
{
    return turns;
}

bool events_run_one(void)
{
    struct event *event = first_admitted(&entering);
    if (!event && !(event = first_admitted(&queue)))
        return false;
    limits_yielded();
    turns++;
    in_turn = true;
    do {
        list_remove(&event->link);
        awaits_pause(event->stamp == UNGATED);
        errand_enter(event->errand);
        event->errand = NULL;
        event->run(event);
        js_run_jobs();
    } while ((event = first_admitted(&entering)));
    awaits_pause(true);
    errand_enter(NULL);
    in_turn = false;
    return true;
}

/* ---- Timers ---- */

static struct timer *timer_at(struct list *link)
{
    return CONTAINER_OF(link, struct timer, event.link);
}

static void timer_schedule(struct timer *timer, double delay)
{
    timer->due = events_now() + delay;
    struct list *before = timers.prev;
    while (before != &timers && timer_at(before)->due > timer->due)
        before = before->prev;
    list_append(before->next, &timer->event.link);
}

static void timer_free(struct timer *timer)
{
    idmap_remove(&timers_by_id, timer->id);
    list_remove(&timer->event.link);
    errand_release(timer->event.errand);
    JS_FreeValue(js, timer->callback);
    free(timer);
}

static void timer_run(struct event *event)
{
    struct timer *timer = CONTAINER_OF(event, struct timer, event);
    JSValue callback = JS_DupValue(js, timer->callback);
    event->errand = errand_hold();
    if (timer->period < 0)
        timer_free(timer);
    else
        timer_schedule(timer, timer->period);
    js_call_logged(callback, JS_UNDEFINED, 0, NULL);
    JS_FreeValue(js, callback);
}

int events_expire(void)
{
    double wake = INFINITY;
    double now = list_empty(&timers) && list_empty(&sections) ? 0 : events_now();
    while (!list_empty(&timers) && timer_at(timers.next)->due <= now)
        list_append(&queue, list_shift(&timers));
    if (!list_empty(&timers))
        wake = timer_at(timers.next)->due;
    if (!list_empty(&sections)) {
        double deadline = CONTAINER_OF(sections.next, struct section, event.link)->deadline;
        if (deadline <= now) {
            limit_met(LIMIT_WAIT);
            host_fatal("The gadget was reset: starting, blockConcurrencyWhile() or a transaction "
                       "ran past its limit of %d s.",
                       SECTION_SECONDS_MAX);
        }
        wake = fmin(wake, deadline);
    }
    if (first_admitted(&queue) || first_admitted(&entering))
        return 0;
    return isinf(wake) ? -1 : (int)ceil(fmin(wake - now, SLEEP_MS_MAX));
}

static JSValue start_timer(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    static int32_t last_id;
    double delay;
    if (JS_ToFloat64(js, &delay, argv[1]))
        return JS_EXCEPTION;
    if (timers_by_id.count >= TIMERS_MAX) {
        limit_met(LIMIT_TIMERS);
        return js_throw("RangeError", "The gadget is at its limit of %d timers.", TIMERS_MAX);
    }
    do
        last_id = last_id % INT32_MAX + 1;
    while (idmap_get(&timers_by_id, last_id));

    delay = fmax(delay, 0);
    struct timer *timer = xmalloc(sizeof *timer);
    *timer = (struct timer){
        .id = last_id,
        .period = JS_ToBool(js, argv[2]) ? fmax(delay, 1) : -1,
        .callback = JS_DupValue(js, argv[0]),
    };
    event_init(&timer->event, timer_run);
    errand_set_timer();
    idmap_put(&timers_by_id, timer->id, timer);
    timer_schedule(timer, delay);
    return JS_NewInt32(js, timer->id);
}

static JSValue stop_timer(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    int32_t id;
    if (JS_ToInt32(js, &id, argv[0]))
        return JS_EXCEPTION;
    struct timer *timer = idmap_get(&timers_by_id, id);
    if (timer) {
        errand_stopped_timer(timer->event.errand);
        timer_free(timer);
    }
    return JS_UNDEFINED;
}

/* ---- Sections ---- */

static JSValue leave_section(JSContext *context, JSValueConst self, int argc, JSValueConst *argv,
                             int magic, JSValue *data)
{
    int64_t stamp = 0;
    JS_ToInt64(js, &stamp, data[0]);
    for (struct list *link = sections.prev; link != &sections; link = link->prev) {
        if (event_at(link)->stamp == (uint64_t)stamp) {
            list_remove(link);
            free(CONTAINER_OF(link, struct section, event.link));
            break;
        }
    }
    return JS_UNDEFINED;
}

static void section_run(struct event *event)
{
    struct section *section = CONTAINER_OF(event, struct section, event);
    section->deadline = events_now() + SECTION_SECONDS_MAX * 1e3;
    event->stamp = ++last_stamp;
    list_append(&sections, &event->link);

    JSValue callback = section->callback, stamp = JS_NewInt64(js, (int64_t)event->stamp);
    JSValue leave = JS_NewCFunctionData(js, leave_section, 0, 0, 1, &stamp);
    js_call_logged(callback, JS_UNDEFINED, 1, &leave);
    JS_FreeValue(js, leave);
    JS_FreeValue(js, callback);
}

static JSValue enter_section(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct section *section = xmalloc(sizeof *section);
    event_init(&section->event, section_run);
    section->callback = JS_DupValue(js, argv[0]);
    list_append(&entering, &section->event.link);
    return JS_UNDEFINED;
}

/* ---- The rest of native:events ---- */

static JSValue now(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewFloat64(js, events_now());
}

static JSValue log_text(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span level, text;
    if (!js_get_text(argv[0], &level))
        return JS_EXCEPTION;
    bool ok = js_get_text(argv[1], &text);
    if (ok) {
        host_log(level.data, text);
        js_free_text(text);
    }
    js_free_text(level);
    return ok ? JS_UNDEFINED : JS_EXCEPTION;
}

static JSValue describe(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    char *text = js_describe(argv[0]);
    JSValue result = JS_NewString(js, text);
    free(text);
    return result;
}

static JSValue fatal(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    host_fatal("%s", js_describe(argv[0]));
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("startTimer", 3, start_timer),
    JS_CFUNC_DEF("stopTimer", 1, stop_timer),
    JS_CFUNC_DEF("enterSection", 1, enter_section),
    JS_CFUNC_DEF("now", 0, now),
    JS_CFUNC_DEF("log", 2, log_text),
    JS_CFUNC_DEF("describe", 1, describe),
    JS_CFUNC_DEF("fatal", 1, fatal),
};

const struct native events_native = { "events", functions, COUNT_OF(functions), NULL };
