#include "cosd/callers/waker.h"

#include <search.h>
#include <stdlib.h>

#include "cosd/nodes/locate.h"
#include "loop/loop.h"
#include "store/storage/alarms.h"
#include "store/storage/lease.h"

enum {
    POLL_MS = 1000, /* this node's own changes are seen at once */
    WAKES_PER_POLL = 32,
    BACKLOG_POLL_MS = 50,
    FIRST_REST_MS = 2000,
    LONGEST_REST_MS = 5 * 60 * 1000,
};

/* A gadget that has been woken, and is still due in the index. */
struct wake {
    char gadget[ID_SIZE]; /* the key in `by_gadget` */
    struct list link;
    uint64_t due; /* what it was woken for */
    bool running;
    int64_t rest_ms, rest_until;
    uint64_t seen_in; /* the last poll that listed it as due */
};

static void *by_gadget;
static struct list wakes = LIST_OF(wakes);
static size_t wake_count;
static struct timer timer;
static uint64_t polls;
static bool started, polling, poll_again;

static void poll_index(void *arg);

static struct wake *wake_find(const char *gadget)
{
    struct wake **found = tfind(gadget, &by_gadget, id_compare);
    return found ? *found : NULL;
}

static struct wake *wake_new(const char *gadget)
{
    struct wake *wake = xcalloc(1, sizeof *wake);
    id_copy(wake->gadget, gadget);
    list_append(&wakes, &wake->link);
    tsearch(wake, &by_gadget, id_compare);
    wake_count++;
    return wake;
}

static void wake_free(struct wake *wake)
{
    tdelete(wake, &by_gadget, id_compare);
    list_remove(&wake->link);
    wake_count--;
    free(wake);
}

static void wake_ended(void *arg, const struct fault *fault, struct end *session)
{
    struct wake *wake = arg;
    wake->running = false;
    wake->rest_ms = wake->rest_ms ? 2 * wake->rest_ms : FIRST_REST_MS;
    if (wake->rest_ms > LONGEST_REST_MS)
        wake->rest_ms = LONGEST_REST_MS;
    /* The alarm is for that node to run, but only for as long as it lives. */
    if (fault_is(fault, CAUSE_ELSEWHERE))
        wake->rest_ms = POLL_MS;
    wake->rest_until = clock_now() + wake->rest_ms;
    if (fault && fault->code == FAULT_NOT_FOUND)
        alarms_remove(wake->gadget);
}

/* True if it was woken. */
static bool consider(const char *gadget, uint64_t due, int64_t now)
{
    struct wake *wake = wake_find(gadget);
    if (!wake)
        wake = wake_new(gadget);
    wake->seen_in = polls;
    if (wake->running || (wake->due == due && now < wake->rest_until))
        return false;
    if (wake->due != due)
        wake->rest_ms = 0;
    wake->due = due;
    wake->running = true;
    locate_wake(gadget, wake_ended, wake);
    return true;
}

static void forget_unseen(void)
{
    for (struct list *link = wakes.next, *next; link != &wakes; link = next) {
        next = link->next;
        struct wake *wake = CONTAINER_OF(link, struct wake, link);
        if (!wake->running && wake->seen_in != polls)
            wake_free(wake);
    }
}

/* Returns how long to wait before looking again. */
static int64_t wake_due(const redisReply *entries)
{
    int64_t now = clock_now(), wait = POLL_MS;
    size_t woken = 0;
    polls++;
    for (size_t i = 0; i + 1 < entries->elements; i += 2) {
        struct span gadget = reply_span(entries->element[i]);
        uint64_t due;
        if (!id_valid(gadget) || !span_to_u64(reply_span(entries->element[i + 1]), &due))
            continue;
        if (due > (uint64_t)now) {
            wait = due - (uint64_t)now < POLL_MS ? (int64_t)due - now : POLL_MS;
            break;
        }
        woken += consider(gadget.data, due, now);
        if (woken == WAKES_PER_POLL)
            return BACKLOG_POLL_MS;
    }
    forget_unseen();
    return wait;
}

static void poll_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    polling = false;
    if (!started)
        return;
    int64_t wait = fault ? POLL_MS : wake_due(replies[0]);
    timer_start(&timer, poll_again ? 0 : (uint64_t)wait, poll_index, NULL);
}

static void poll_index(void *arg)
{
    poll_again = polling;
    if (polling)
        return;
    polling = true;
    /* Those that are running or resting stay at the front, and must not hide the rest. */
    alarms_list(wake_count + WAKES_PER_POLL, poll_answered, NULL);
}

static void index_corrected(const char *gadget)
{
    struct wake *wake = wake_find(gadget);
    if (wake && !wake->running)
        wake_free(wake);
    if (started)
        poll_index(NULL);
}

void waker_start(void)
{
    started = true;
    alarms_corrected = index_corrected;
    poll_index(NULL);
}

void waker_stop(void)
{
    started = false;
    timer_stop(&timer);
}
