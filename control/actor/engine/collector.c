#include "actor/engine/collector.h"

#include <math.h>

#include "actor/engine/events.h"
#include "actor/engine/handle.h"
#include "actor/engine/internals.h"
#include "actor/engine/tape.h"
#include "actor/process/limits.h"
#include "actor/process/memory.h"

enum {
    YOUNG_MS = 250,
    /* A full collection writes to pages that the fork left shared, so it must be worth that. */
    FULL_MS_LEAST = 2000,
    FULL_MS_MOST = 16000,
    GROWTH = 4 * 1024 * 1024,
};

static size_t handle_step = SIZE_MAX, memory_step = SIZE_MAX;
static size_t held_least, made_before, used_before; /* since, and at, the last collection */
static uint64_t turn_of_full;
static double young_due = INFINITY, full_due = INFINITY, full_pause = FULL_MS_LEAST;

void collector_start(size_t stubs, size_t memory)
{
    memory_step = memory / 8;
    handle_step = stubs / 4 + 1;
    made_before = handles_made;
}

void collector_run(bool full)
{
    internals_collect(full);
    handle_release_collected();
    held_least = handles_held;
    made_before = handles_made;
    young_due = INFINITY;
}

void collector_make_room(void)
{
    static size_t old_least, used_least; /* since the last full collection, and the last here */
    size_t used = memory_used();
    used_least = used < used_least ? used : used_least;
    held_least = handles_held < held_least ? handles_held : held_least;
    old_least = held_least < old_least ? held_least : old_least;
    if (handles_held - held_least < handle_step && used - used_least < memory_step)
        return;
    collector_run(false);
    used_least = memory_used();
    if (handles_held < old_least + handle_step)
        return;
    collector_run(true);
    old_least = handles_held;
}

static void run_deferred(struct event *event)
{
    internals_run_deferred();
}

static struct event deferred = { .link = LIST_OF(deferred.link) };

static void run_full(void)
{
    size_t held = handles_held;
    collector_run(true);
    memory_trim();
    used_before = memory_used();
    full_pause = handles_held < held ? FULL_MS_LEAST : fmin(2 * full_pause, FULL_MS_MOST);
    full_due = INFINITY;
    turn_of_full = events_turn();
    if (list_empty(&deferred.link)) {
        event_init(&deferred, run_deferred);
        event_post(&deferred);
        turn_of_full++;
    }
}

void collector_tend(void (*drop_caches)(void))
{
    tape_trim();
    if (memory_over_limit()) {
        run_full();
        if (memory_over_limit())
            drop_caches();
        /* A FinalizationRegistry's callbacks may let go of more. */
        if (memory_over_limit() && events_run_ahead(&deferred))
            run_full();
        if (memory_over_limit())
            limits_out_of_memory();
    }
    bool young = handles_held && handles_made > made_before;
    bool full =
        events_turn() > turn_of_full && (handles_held || memory_used() > used_before + GROWTH);
    if (!young && !full) {
        young_due = full_due = INFINITY;
        return;
    }
    double now = events_now();
    young_due = young ? fmin(young_due, now + YOUNG_MS) : INFINITY;
    full_due = full ? fmin(full_due, now + full_pause) : INFINITY;
    if (now >= full_due)
        run_full();
    else if (now >= young_due)
        collector_run(false);
}

int collector_shorten(int timeout)
{
    double due = fmin(young_due, full_due);
    if (isinf(due))
        return timeout;
    int left = (int)ceil(fmax(due - events_now(), 0));
    return timeout < 0 || left < timeout ? left : timeout;
}
