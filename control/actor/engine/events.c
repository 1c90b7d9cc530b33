#include "actor/engine/events.h"

#include <math.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#include "actor/engine/jobs.h"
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
    JSValueRef callback;
};

struct section {
    struct event event; /* in `entering`, then in `sections` with its own stamp */
    double deadline;
    JSValueRef callback;
};

static struct list queue = LIST_OF(queue), entering = LIST_OF(entering);
static struct list timers = LIST_OF(timers), sections = LIST_OF(sections);
static struct idmap timers_by_id;
static uint64_t last_stamp, turns;
static double started;
static bool in_turn;

/* Script reads both where they lie. The first changes with whose work is being done; 0 is nobody's.
 */
static int32_t shift, random_state[4];

static void change_shift(bool somebodys)
{
    static int32_t last;
    last = last % INT32_MAX + 1;
    shift = somebodys ? last : 0;
}

double events_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6 - started;
}

void events_start(void)
{
    started += events_now();
    if (getrandom(random_state, sizeof random_state, 0) != sizeof random_state)
        host_fatal("The actor could not get random bytes.");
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
        change_shift(event->stamp != UNGATED);
        errand_enter(event->errand);
        event->errand = NULL;
        event->run(event);
        jobs_run();
    } while ((event = first_admitted(&entering)));
    change_shift(false);
    errand_enter(NULL);
    in_turn = false;
    return true;
}

bool events_run_ahead(struct event *event)
{
    list_remove(&event->link);
    list_append(queue.next, &event->link);
    return events_run_one();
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
    js_drop(timer->callback);
    free(timer);
}

static void timer_run(struct event *event)
{
    struct timer *timer = CONTAINER_OF(event, struct timer, event);
    JSValueRef callback = timer->callback;
    event->errand = errand_hold();
    if (timer->period < 0)
        timer_free(timer);
    else
        timer_schedule(timer, timer->period);
    js_check(js_call(callback, 0, NULL));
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

static JSValueRef start_timer(const JSValueRef *argv)
{
    static int32_t last_id;
    if (timers_by_id.count >= TIMERS_MAX) {
        limit_met(LIMIT_TIMERS);
        return js_throw("RangeError", "The gadget is at its limit of %d timers.", TIMERS_MAX);
    }
    do
        last_id = last_id % INT32_MAX + 1;
    while (idmap_get(&timers_by_id, last_id));

    double delay = fmax(js_get_number(argv[1]), 0);
    struct timer *timer = xmalloc(sizeof *timer);
    *timer = (struct timer){
        .id = last_id,
        .period = js_get_bool(argv[2]) ? fmax(delay, 1) : -1,
        .callback = js_keep(argv[0]),
    };
    event_init(&timer->event, timer_run);
    errand_set_timer();
    idmap_put(&timers_by_id, timer->id, timer);
    timer_schedule(timer, delay);
    return js_new_number(timer->id);
}

static JSValueRef stop_timer(const JSValueRef *argv)
{
    struct timer *timer = idmap_get(&timers_by_id, js_get_int(argv[0]));
    if (timer) {
        errand_stopped_timer(timer->event.errand);
        timer_free(timer);
    }
    return js_undefined;
}

/* ---- Sections ---- */

static JSValueRef leave_section(const JSValueRef *argv)
{
    size_t stamp = js_get_size(argv[0]);
    for (struct list *link = sections.prev; link != &sections; link = link->prev) {
        if (event_at(link)->stamp == stamp) {
            list_remove(link);
            free(CONTAINER_OF(link, struct section, event.link));
            break;
        }
    }
    return js_undefined;
}

static void section_run(struct event *event)
{
    struct section *section = CONTAINER_OF(event, struct section, event);
    section->deadline = events_now() + SECTION_SECONDS_MAX * 1e3;
    event->stamp = ++last_stamp;
    list_append(&sections, &event->link);

    JSValueRef callback = section->callback;
    js_drop(callback);
    js_check(js_call(callback, ARGUMENTS(js_new_number((double)event->stamp))));
}

static JSValueRef enter_section(const JSValueRef *argv)
{
    struct section *section = xmalloc(sizeof *section);
    event_init(&section->event, section_run);
    section->callback = js_keep(argv[0]);
    list_append(&entering, &section->event.link);
    return js_undefined;
}

/* ---- The rest of native:events ---- */

static JSValueRef now(const JSValueRef *argv)
{
    return js_new_number(events_now());
}

static JSValueRef log_text(const JSValueRef *argv)
{
    struct span level, text;
    if (!js_get_text(argv[0], &level))
        return NULL;
    bool ok = js_get_text(argv[1], &text);
    if (ok) {
        host_log(level.data, text);
        js_free_text(text);
    }
    js_free_text(level);
    return ok ? js_undefined : NULL;
}

static JSValueRef fatal(const JSValueRef *argv)
{
    host_fatal("%s", js_describe(argv[0]));
}

static JSValueRef meet_limit(const JSValueRef *argv)
{
    limit_met(js_get_bool(argv[0]) ? LIMIT_DEPTH : LIMIT_MESSAGE_SIZE);
    return js_undefined;
}

static JSValueRef own_callers(const JSValueRef *argv)
{
    struct callers callers = errand_own_callers();
    return js_new_bytes((struct span){ (const char *)&callers, sizeof callers });
}

static JSValueRef join_callers(const JSValueRef *argv)
{
    struct span bytes;
    struct callers callers = { 0 };
    if (!js_get_bytes(argv[0], &bytes))
        return NULL;
    if (bytes.len == sizeof callers)
        memcpy(&callers, bytes.data, sizeof callers);
    errand_join(&callers);
    change_shift(shift != 0);
    return js_undefined;
}

static void init(JSValueRef exports)
{
    js_set(exports, "shift", js_share(kJSTypedArrayTypeInt32Array, &shift, sizeof shift));
    js_set(exports, "randomState",
           js_share(kJSTypedArrayTypeInt32Array, random_state, sizeof random_state));
}

static const struct native_function functions[] = {
    { "startTimer", start_timer },
    { "stopTimer", stop_timer },
    { "queueSection", enter_section },
    { "leaveSection", leave_section },
    { "now", now },
    { "log", log_text },
    { "fatal", fatal },
    { "meetLimit", meet_limit },
    { "ownCallers", own_callers },
    { "joinCallers", join_callers },
};

const struct native events_native = { "events", functions, COUNT_OF(functions), init };
