#include "kernel/actions/applier.h"

#include <search.h>
#include <stdlib.h>

#include "kernel/actions/attempt.h"
#include "kernel/engine/change.h"
#include "loop/loop.h"

enum { BUSY_POLL_MS = 200, SWEEP_MS = 2000, HINTS_PER_SWEEP = 64 };

struct waiter {
    struct list link;
    int64_t upto;
    value_cb *done;
    void *arg;
};

/*
 * It ends in the callback of a claim that finds nothing. A gadget's changes call back in order, so
 * an approval is either seen by that claim or finds no applier and starts another.
 */
struct applier {
    char binding_id[ID_SIZE]; /* the key in `by_binding` */
    char gadget[ID_SIZE];
    struct list waiters; /* each is a call that a session has out */
    json_t *rival;       /* another node's claim */
    struct timer poll;
};

static const struct fault shutting_down = {
    .code = FAULT_UNAVAILABLE,
    .message = "The server is shutting down. What was approved will still be applied."
};

static void *by_binding;
static struct timer sweep_timer;
static bool stopped;
static void (*drained)(void); /* NULL once called */

static value_cb applier_claimed;

static void report_if_drained(void)
{
    void (*done)(void) = drained;
    if (!done || by_binding)
        return;
    drained = NULL;
    done();
}

/* Answers those who wait for no more than what is before the action `next`. */
static void release_waiters(struct applier *applier, int64_t next, const struct fault *fault)
{
    for (struct list *link = applier->waiters.next, *after; link != &applier->waiters;
         link = after) {
        after = link->next;
        struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        if (waiter->upto >= next)
            continue;
        list_remove(link);
        waiter->done(waiter->arg, fault, NULL);
        free(waiter);
    }
}

/* After a fault the hint is still there, and the sweep comes back to it. */
static void applier_finish(struct applier *applier, const struct fault *fault)
{
    tdelete(applier, &by_binding, id_compare);
    release_waiters(applier, INT64_MAX, fault);
    json_decref(applier->rival);
    timer_stop(&applier->poll);
    free(applier);
    report_if_drained();
}

static void applier_claim(struct applier *applier, json_t *stale)
{
    char token[EPOCH_SIZE];
    id_generate(token, sizeof token);
    change_run(NULL, applier->gadget, queue_claim,
               json_pack("{sss{ssssss}sO*}", "bindingId", applier->binding_id, "claim", "token",
                         token, "node", store_node(), "run", store_run(), "stale", stale),
               applier_claimed, applier);
}

static void applier_go_on(void *applier, const struct fault *fault, json_t *value)
{
    if (fault || stopped)
        applier_finish(applier, fault ? fault : &shutting_down);
    else
        applier_claim(applier, NULL);
}

static void applier_polled(void *applier)
{
    applier_go_on(applier, NULL, NULL);
}

static void applier_got_run(void *arg, const struct fault *fault, json_t *run)
{
    struct applier *applier = arg;
    if (fault)
        applier_finish(applier, fault);
    else if (!json_equal(run, json_object_get(applier->rival, "run")))
        applier_claim(applier, json_object_get(applier->rival, "token"));
    else if (list_empty(&applier->waiters))
        applier_finish(applier, NULL); /* that node goes on with the rest, or leaves a hint */
    else
        timer_start(&applier->poll, BUSY_POLL_MS, applier_polled, applier);
}

static void applier_claimed(void *arg, const struct fault *fault, json_t *claimed)
{
    struct applier *applier = arg;
    const json_t *action = json_object_get(claimed, "action");
    json_decref(applier->rival);
    applier->rival = json_incref(json_object_get(claimed, "busy"));
    if (applier->rival) {
        store_get_run(record_string(applier->rival, "node"), applier_got_run, applier);
    } else if (!action) {
        applier_finish(applier, fault);
    } else {
        if (!json_object_get(action, "reverting"))
            release_waiters(applier, record_integer(action, "id"), NULL);
        attempt_run(applier->gadget, claimed, applier_go_on, applier);
    }
}

void applier_run(const char *gadget, const char *binding_id, int64_t upto, value_cb *done,
                 void *arg)
{
    struct applier **found = tfind(binding_id, &by_binding, id_compare);
    struct applier *applier = found ? *found : xcalloc(1, sizeof *applier);
    if (!found) {
        id_copy(applier->binding_id, binding_id);
        id_copy(applier->gadget, gadget);
        list_init(&applier->waiters);
        tsearch(applier, &by_binding, id_compare);
        timer_start(&applier->poll, 0, applier_polled, applier);
    }
    if (done) {
        struct waiter *waiter = xmalloc(sizeof *waiter);
        *waiter = (struct waiter){ .upto = upto, .done = done, .arg = arg };
        list_append(&applier->waiters, &waiter->link);
    }
}

/* ---- The sweep: a page of hints at a time, one gadget at a time ---- */

static json_t *sweep_page;
static size_t sweep_index;

static void sweep_begin(void *arg);
static void sweep_next(void);

static json_t *find_work(struct ledger *ledger, json_t *input, struct fault *fault)
{
    return queue_runnable(ledger);
}

static const char *sweep_hint(size_t index)
{
    return json_string_value(json_array_get(sweep_page, index));
}

static void sweep_got_work(void *arg, const struct fault *fault, json_t *runnable)
{
    char gadget[ID_SIZE];
    id_copy(gadget, sweep_hint(sweep_index++));
    const char *binding_id;
    json_t *head;
    json_object_foreach (runnable, binding_id, head)
        applier_run(gadget, binding_id, 0, NULL, NULL);
    sweep_next();
}

static void sweep_next(void)
{
    char gadget[ID_SIZE];
    const char *hint = sweep_hint(sweep_index);
    if (stopped)
        return;
    if (!hint) {
        timer_start(&sweep_timer, sweep_index == HINTS_PER_SWEEP ? 0 : SWEEP_MS, sweep_begin, NULL);
        return;
    }
    id_copy(gadget, hint);
    change_run_with(
        NULL, (struct ledger_request){ .gadget = gadget, .audience = AUDIENCE_WORK, .hint = hint },
        find_work, NULL, sweep_got_work, NULL);
}

static void sweep_got_hints(void *arg, const struct fault *fault, json_t *hints)
{
    json_decref(sweep_page);
    sweep_page = json_incref(hints);
    sweep_index = 0;
    sweep_next();
}

static void sweep_begin(void *arg)
{
    const char *last = sweep_hint(HINTS_PER_SWEEP - 1);
    ledger_list_hints(AUDIENCE_WORK, last ? last : "", HINTS_PER_SWEEP, sweep_got_hints, NULL);
}

void appliers_start(void)
{
    sweep_begin(NULL);
}

void appliers_stop(void (*done)(void))
{
    stopped = true;
    drained = done;
    timer_stop(&sweep_timer);
    report_if_drained();
}
