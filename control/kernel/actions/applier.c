#include "kernel/actions/applier.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/actions/attempt.h"
#include "kernel/actions/queue.h"
#include "kernel/engine/change.h"
#include "op/waiters.h"
#include "store/redis/store.h"

enum { BUSY_POLL_MS = 200, SWEEP_MS = 2000, HINTS_PER_SWEEP = 64 };

/* Each is a call that a session has out. */
struct awaiting {
    OP_HEADER;
    int64_t upto;
    struct timer patience;
};

/*
 * It ends in the callback of a claim that finds nothing. A gadget's changes call back in order, so
 * an approval is either seen by that claim or finds no applier and starts another.
 */
struct applier {
    char binding_id[ID_SIZE]; /* the key in `by_binding` */
    char gadget[ID_SIZE];
    char token[EPOCH_SIZE], stale[EPOCH_SIZE]; /* of its next claim, and of one to override */
    char rival_run[EPOCH_SIZE], rival_token[EPOCH_SIZE]; /* of another node's claim */
    struct action *turn;                                 /* what the rule found */
    struct timer poll;
};

static const struct fault shutting_down = {
    .code = FAULT_UNAVAILABLE,
    .message = "The server is shutting down. What was approved will still be applied."
};

static void *by_binding;
static struct waiters awaitings; /* by binding */
static struct timer sweep_timer;
static bool stopped;
static struct op *draining; /* NULL once it has ended */

static ledger_cb applier_claimed;

static void report_if_drained(void)
{
    struct op *op = draining;
    if (!op || by_binding)
        return;
    draining = NULL;
    op_end(op, NULL);
}

/* Answers those who wait for no more than what is before the action `next`. */
static void release_waiters(struct applier *applier, int64_t next, const struct fault *fault)
{
    /* Answering one may bring in another, which is not for this applier to answer. */
    struct pool *pool = pool_new();
    ARRAY(due, struct awaiting) due = { 0 };
    for (struct awaiting *op = NULL; (op = waiters_next(&awaitings, applier->binding_id, op));)
        if (op->upto < next)
            ARRAY_ADD(pool, due, op);
    FOR_EACH (op, due) {
        timer_stop(&op->patience);
        op_end(op, fault);
    }
    pool_unref(pool);
}

/* After a fault the hint is still there, and the sweep comes back to it. */
static void applier_finish(struct applier *applier, const struct fault *fault)
{
    tdelete(applier, &by_binding, id_compare);
    release_waiters(applier, INT64_MAX, fault);
    timer_stop(&applier->poll);
    free(applier);
    report_if_drained();
}

static bool rule_claim(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct applier *applier = arg;
    if (ledger->gadget->paused)
        return REFUSE(fault, FAULT_UNAVAILABLE, "%s What was approved will then be applied.",
                      fault_paused(&(struct fault){ 0 }, ledger->gadget->paused_by)->message);
    struct claim *claim = RECORD_NEW(ledger->pool, claim, .token = applier->token,
                                     .node = store_node(), .run = store_run());
    applier->turn = queue_claim(ledger, applier->binding_id, claim, applier->stale);
    return true;
}

static void applier_claim(struct applier *applier, const char *stale)
{
    id_generate(applier->token, sizeof applier->token);
    (void)snprintf(applier->stale, sizeof applier->stale, "%s", stale);
    change_run((struct change){ .gadget = applier->gadget, .rule = rule_claim }, applier_claimed,
               applier);
}

static void applier_go_on(void *applier, const struct fault *fault, json_t *value)
{
    if (fault || stopped)
        applier_finish(applier, fault ? fault : &shutting_down);
    else
        applier_claim(applier, "");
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
    else if (!text_equal(json_string_value(run), applier->rival_run))
        applier_claim(applier, applier->rival_token);
    else if (!waiters_next(&awaitings, applier->binding_id, NULL))
        applier_finish(applier, NULL); /* that node goes on with the rest, or leaves a hint */
    else
        timer_start(&applier->poll, BUSY_POLL_MS, applier_polled, applier);
}

static void applier_claimed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct applier *applier = arg;
    const struct action *action = fault ? NULL : applier->turn;
    if (!action) {
        applier_finish(applier, fault);
    } else if (!text_equal(action->claim->token, applier->token)) {
        (void)snprintf(applier->rival_run, EPOCH_SIZE, "%s", or_empty(action->claim->run));
        (void)snprintf(applier->rival_token, EPOCH_SIZE, "%s", action->claim->token);
        store_get_run(action->claim->node, applier_got_run, applier);
    } else {
        if (!action->reverting)
            release_waiters(applier, action->id, NULL);
        attempt_run(ledger, action, applier_go_on, applier);
    }
}

static void awaiting_gave_up(void *op)
{
    op_end(op, NULL);
}

void applier_run_for(const char *gadget, const char *binding_id, int64_t upto, int64_t ms,
                     value_cb *done, void *arg)
{
    struct applier **found = tfind(binding_id, &by_binding, id_compare);
    struct applier *applier = found ? *found : xcalloc(1, sizeof *applier);
    if (!found) {
        id_copy(applier->binding_id, binding_id);
        id_copy(applier->gadget, gadget);
        tsearch(applier, &by_binding, id_compare);
        timer_start(&applier->poll, 0, applier_polled, applier);
    }
    if (done) {
        struct awaiting *op = value_op_new(sizeof *op, done, arg);
        op->upto = upto;
        waiters_join(&awaitings, binding_id, op);
        if (ms != APPLIER_FOREVER)
            timer_start(&op->patience, (uint64_t)ms, awaiting_gave_up, op);
    }
}

void applier_run(const char *gadget, const char *binding_id, int64_t upto, value_cb *done,
                 void *arg)
{
    applier_run_for(gadget, binding_id, upto, APPLIER_FOREVER, done, arg);
}

/* ---- The sweep: a page of hints at a time, one gadget at a time ---- */

static json_t *sweep_page;
static size_t sweep_index;

static void sweep_begin(void *arg);
static void sweep_next(void);

static const char *sweep_hint(size_t index)
{
    return json_string_value(json_array_get(sweep_page, index));
}

static void sweep_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct actions runnable = fault ? (struct actions){ 0 } : turns_runnable(ledger);
    FOR_EACH (action, runnable)
        applier_run(ledger->gadget->id, action->binding_id, 0, NULL, NULL);
    sweep_index++;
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
    change_run((struct change){ .gadget = gadget, .audience = AUDIENCE_WORK, .hint = hint },
               sweep_got_ledger, NULL);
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

void appliers_stop(value_cb *done, void *arg)
{
    stopped = true;
    draining = value_op_new(sizeof *draining, done, arg);
    timer_stop(&sweep_timer);
    report_if_drained();
}
