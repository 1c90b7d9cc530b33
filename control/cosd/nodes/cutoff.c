#include "cosd/nodes/cutoff.h"

#include "cosd/actors/runner.h"
#include "cosd/channels/request.h"
#include "cosd/nodes/peers.h"
#include "cosd/nodes/recheck.h"
#include "loop/counters.h"
#include "loop/report.h"
#include "store/nodes/nodes.h"
#include "store/nodes/recall.h"

/* From when the pause is noticed, so that a process that was stopped gets its chance too. */
enum { GRACE_MS = 500 };

static struct timer timer;
static struct fault cause; /* if it has a message: why the last try to catch up failed */
static bool late = true, cut_off, has_served;

static void give_up(void *arg)
{
    static const char reason[] = "This node has lost touch with Redis.";
    if (!*cause.message)
        fault_set(&cause, FAULT_UNAVAILABLE, "Redis is unavailable: it does not answer");
    if (cut_off)
        return;
    cut_off = true;
    counters.cut_off = 1;
    if (has_served)
        report_event(LEVEL_WARN, "node.cut-off", "cause", cause.message, NULL);
    requests_abort(CLOSE_RESTART, reason);
    peers_drop(CLOSE_RESTART, reason);
    runners_stop(CLOSE_RESTART, reason);
    conns_pause_at(UINT64_MAX);
}

/* With no other node to take its clients, it may as well wait for as long as its connection does.
 */
static void trust_ended(void *arg)
{
    late = true;
    if (*cause.message)
        give_up(NULL);
    else if (!nodes_alone())
        timer_start(&timer, GRACE_MS, give_up, NULL);
}

static void caught_up(uint64_t until)
{
    uint64_t now = clock_steady();
    if (until <= now)
        return;
    if (cut_off && has_served)
        report_event(LEVEL_INFO, "node.caught-up", NULL);
    *cause.message = '\0';
    late = cut_off = false;
    counters.cut_off = 0;
    has_served = true;
    conns_pause_at(until);
    timer_start(&timer, until - now, trust_ended, NULL);
}

static void failed(const struct fault *fault)
{
    cause = *fault;
    if (late)
        timer_start(&timer, 0, give_up, NULL);
}

const struct fault *cutoff_fault(void)
{
    return cut_off ? &cause : NULL;
}

void cutoff_open(void)
{
    conns_pause_at(0);
    recalls_open(&(struct recall_config){ recheck_kinds, caught_up, failed });
}
