#include "cosd/callers/waker.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "cosd/config/settings.h"
#include "cosd/nodes/locate.h"
#include "loop/clock.h"
#include "store/gadgets/gadgets.h"
#include "store/storage/alarms.h"
#include "store/users/standings.h"

enum {
    POLL_MS = 1000,    /* this node's own changes are seen at once */
    RING_PAUSE_MS = 1, /* in a backlog, for each gadget that may have had to start */
    FIRST_REST_MS = 2000,
    LONGEST_REST_MS = 5 * 60 * 1000,
    RINGING_REST_MS = 5000,
    FORGET_MS = 10 * 1000,

    /* An owner may save up a second's turns, and an alarm that writes much takes more than one. */
    SAVED_MS = 1000,
    BYTES_PER_TURN = 128 * 1024,
    DEAREST_MS = 10 * 1000,
};

/* A gadget that has been seen to be due. */
struct wake {
    char gadget[ID_SIZE]; /* the key in `by_gadget` */
    enum { WAKE_WAITING, WAKE_CHECKING, WAKE_RINGING } state;
    int64_t until; /* it is passed over before this */
    bool has_turn; /* which comes at that time */
    int64_t rest_ms;
    char held_for[ID_SIZE];
    struct ring ring;
    struct timer forget;
};

static void *by_gadget;
static json_t *next_turns; /* by owner, in steady time */
static struct timer timer;
static bool started, poll_again;

/* One page of the index. It is under way until each gadget on it has been checked. */
static struct {
    size_t awaited, offset, rung;
    int64_t wait;
    bool full;
} page;

static void poll_index(void *arg);
static void wake_check(struct wake *wake);

static void page_step_done(void)
{
    if (--page.awaited || !started)
        return;
    uint64_t wait = page.full ? page.rung * RING_PAUSE_MS : poll_again ? 0 : (uint64_t)page.wait;
    timer_start(&timer, wait, poll_index, NULL);
}

static struct wake *wake_find(const char *gadget)
{
    struct wake **found = tfind(gadget, &by_gadget, id_compare);
    return found ? *found : NULL;
}

static void wake_free(struct wake *wake)
{
    tdelete(wake, &by_gadget, id_compare);
    timer_stop(&wake->forget);
    free(wake);
}

/* If the clock has been put back meanwhile, the time that the index was given is too late. */
static void wake_forget(void *arg)
{
    struct wake *wake = arg;
    if (clock_settled() < wake->until)
        alarms_advance(wake->gadget);
    wake_free(wake);
}

static void wake_wait(struct wake *wake, int64_t ms, bool postpones)
{
    wake->state = WAKE_WAITING;
    wake->until = clock_settled() + ms;
    timer_start(&wake->forget, (uint64_t)ms + FORGET_MS, wake_forget, wake);
    if (postpones)
        alarms_postpone(wake->gadget, wake->until);
}

/* Takes `ms` of the owner's time, and returns how long it is until that begins. */
static int64_t turn_take(const char *owner, double ms)
{
    double now = (double)clock_steady();
    double turn = fmax(json_real_value(json_object_get(next_turns, owner)), now - SAVED_MS);
    json_object_set_new(next_turns, owner, json_real(turn + ms));
    return (int64_t)ceil(turn - now);
}

static double turns_ms(double turns)
{
    return fmin(turns * 1000 / (double)settings.user_alarms, DEAREST_MS);
}

/* An actor that has answered corrects the index after this, which ends the rest. */
static void wake_rest(struct wake *wake, const struct fault *fault)
{
    if (fault && fault->code == FAULT_NOT_FOUND) {
        alarms_remove(wake->gadget);
        wake_wait(wake, 0, false);
    } else if (fault_is(fault, CAUSE_ELSEWHERE)) {
        /* The alarm is for that node to run, but only for as long as it lives. */
        wake_wait(wake, POLL_MS, false);
    } else {
        wake->rest_ms = wake->rest_ms ? 2 * wake->rest_ms : FIRST_REST_MS;
        if (wake->rest_ms > LONGEST_REST_MS)
            wake->rest_ms = LONGEST_REST_MS;
        wake_wait(wake, wake->rest_ms, true);
    }
}

static void wake_rung(void *arg, const struct fault *fault, struct end *session)
{
    struct wake *wake = arg;
    turn_take(wake->ring.owner, turns_ms((double)wake->ring.written / BYTES_PER_TURN));
    wake_rest(wake, fault);
}

static void check_got_holder(void *arg, const struct fault *fault, json_t *holder)
{
    struct wake *wake = arg;
    bool ours = !fault && !holder;
    int64_t wait = ours && !wake->has_turn ? turn_take(wake->ring.owner, turns_ms(1)) : 0;
    wake->has_turn = wait > 0;
    if (!ours) {
        wake_rest(wake, fault ? fault : &fault_elsewhere);
    } else if (wake->has_turn) {
        wake_wait(wake, wait, true);
    } else {
        wake->state = WAKE_RINGING;
        wake->until = clock_settled() + POLL_MS;
        wake->ring.written = 0;
        page.rung++;
        runner_wake_here(wake->gadget, &wake->ring, wake_rung, wake);
    }
    page_step_done();
}

/* A hold is checked again once it is made: the release that was to end it may have come first. */
static void check_got_record(void *arg, const struct fault *fault, struct gadget *gadget)
{
    struct wake *wake = arg;
    const char *cause = !gadget                              ? ""
                        : gadget->paused                     ? wake->gadget
                        : suspensions_include(gadget->owner) ? gadget->owner
                                                             : "";
    if (*cause && !text_equal(cause, wake->held_for)) {
        id_copy(wake->held_for, cause);
        alarms_hold(wake->gadget, cause);
        wake_check(wake);
        return;
    }
    if (!*cause && *wake->held_for)
        alarms_release(wake->held_for);
    *wake->held_for = '\0';
    if (!gadget) {
        check_got_holder(wake, fault ? fault : &fault_no_gadget, NULL);
    } else if (*cause) {
        wake->has_turn = false;
        wake_wait(wake, POLL_MS, false);
        page_step_done();
    } else {
        id_copy(wake->ring.owner, gadget->owner);
        if (locate_is_likely_here(wake->gadget))
            check_got_holder(wake, NULL, NULL);
        else
            lease_find_holder(wake->gadget, check_got_holder, wake);
    }
}

static void check_got_suspensions(void *arg, const struct fault *fault, json_t *value)
{
    struct wake *wake = arg;
    if (fault)
        check_got_record(wake, fault, NULL);
    else
        store_get_gadget(wake->gadget, check_got_record, wake);
}

static void wake_check(struct wake *wake)
{
    wake->state = WAKE_CHECKING;
    timer_stop(&wake->forget);
    suspensions_refresh(check_got_suspensions, wake);
}

/* False if it is passed over, and so stays where it is in the index. */
static bool consider(struct span gadget, int64_t now)
{
    if (!id_valid(gadget))
        return false;
    struct wake *wake = wake_find(gadget.data);
    if (!wake) {
        wake = xcalloc(1, sizeof *wake);
        id_copy(wake->gadget, gadget.data);
        tsearch(wake, &by_gadget, id_compare);
    }
    if (wake->state == WAKE_CHECKING || now < wake->until) {
        if (now < wake->until && wake->until - now < page.wait)
            page.wait = wake->until - now;
        return false;
    }
    if (wake->state == WAKE_RINGING) {
        wake->until = now + RINGING_REST_MS;
        alarms_postpone(wake->gadget, wake->until);
    } else {
        page.awaited++;
        wake_check(wake);
    }
    return poll_again = true;
}

static void poll_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    int64_t now = clock_settled();
    page.rung = 0;
    page.full = !fault && replies[0]->elements == ALARMS_PER_PAGE;
    for (size_t i = 0; !fault && i < replies[0]->elements; i++)
        page.offset += !consider(reply_span(replies[0]->element[i]), now);
    /* What has only just come due need not wait for a backlog to be worked through. */
    for (size_t i = 0; page.full && i < replies[1]->elements; i++)
        consider(reply_span(replies[1]->element[i]), now);
    uint64_t next;
    if (!fault && replies[2]->elements == 2 &&
        span_to_u64(reply_span(replies[2]->element[1]), &next) && (int64_t)next - now < page.wait)
        page.wait = (int64_t)next > now ? (int64_t)next - now : 0;
    if (!page.full)
        page.offset = 0;
    poll_again &= !fault;
    page_step_done();
}

static void poll_index(void *arg)
{
    if (page.awaited)
        return;
    if (!page.offset) {
        poll_again = false;
        page.wait = POLL_MS;
    }
    page.awaited = 1;
    alarms_list(clock_settled(), page.offset, poll_answered, NULL);
}

static void index_corrected(const char *gadget)
{
    struct wake *wake = wake_find(gadget);
    if (wake && wake->state == WAKE_WAITING && !wake->has_turn)
        wake_free(wake);
    else if (wake)
        wake->rest_ms = 0;
    poll_again = true;
    if (started)
        poll_index(NULL);
}

void waker_start(void)
{
    started = true;
    next_turns = json_object();
    alarms_corrected = index_corrected;
    /* A node that died may have left a hold that it was about to release. */
    alarms_release(NULL);
    poll_index(NULL);
}

void waker_stop(void)
{
    started = false;
    timer_stop(&timer);
}
