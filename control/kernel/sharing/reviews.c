#include "kernel/sharing/reviews.h"

#include "kernel/sharing/sharing.h"
#include "kernel/sharing/walk.h"
#include "loop/clock.h"
#include "loop/loop.h"
#include "store/users/standings.h"

/* The longest sleep: other nodes leave reviews too, and one that failed is tried again. */
enum { POLL_MS = 30 * 1000 };

static struct timer alarm_clock;
static bool busy, woken;
static json_t *current;

static value_cb got_review;

static void look(void *arg)
{
    busy = true;
    woken = false;
    store_next_review(got_review, NULL);
}

static void rest(int64_t ms)
{
    busy = false;
    timer_start(&alarm_clock, woken ? 0 : (uint64_t)(ms < POLL_MS ? ms : POLL_MS), look, NULL);
}

static void removed(void *arg, const struct fault *fault, json_t *value)
{
    rest(fault ? POLL_MS : 0);
}

static void walked(void *arg, const struct fault *fault, json_t *value)
{
    if (fault)
        rest(POLL_MS);
    else
        store_remove_review(record_string(current, "id"), removed, NULL);
}

static bool visit(void *arg, const struct gadget *gadget, value_cb *next, void *walk)
{
    if (!gadget->shared)
        return false;
    sharing_review(gadget->id, next, walk);
    return true;
}

static void got_review(void *arg, const struct fault *fault, json_t *review)
{
    int64_t wait = review ? record_integer(review, "due") - clock_sure() : POLL_MS;
    if (wait > 0) {
        rest(wait);
        return;
    }
    json_decref(current);
    current = json_incref(review);
    walk_gadgets(record_string(review, "user"), visit, walked, NULL);
}

void reviews_wake(void)
{
    woken = true;
    if (!busy)
        rest(0);
}
