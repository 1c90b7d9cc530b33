#include "kernel/observers/verify.h"

#include "kernel/core/kernel.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/inquiry.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/tracked.h"
#include "op/waiters.h"
#include "store/redis/store.h"

enum {
    RESTARTS_MAX = 4,
    SOURCES_AT_ONCE = 4,
    FIRST_BATCH = 16,
    BATCH_MAX = 128,
    POLL_MS = 200,
    GRACE_MS = 1000, /* so that a question's own time limit is met first */
};

const struct fault fault_restless = {
    .code = FAULT_UNAVAILABLE,
    .message = "What the gadget reads kept changing while you were verified. Try again."
};

const struct fault *verify_fault(const struct verification *verification, struct fault *fault)
{
    const struct check *check = admission_obstacle(verification);
    if (!check)
        return NULL;
    fault_set(fault, FAULT_UNVERIFIED, "Your access to this gadget's data %s: %s%s",
              check_has_failed(check) ? "could not be verified" : "is being verified",
              check_advice(verification->pool, check),
              verification->of_owner &&
                      (check_is_definite(check) || check->state == CHECK_SOURCE_EXPIRED)
                  ? " As its owner, you can also start it afresh, or delete it."
                  : "");
    fault->cause = check_has_failed(check) ? CAUSE_OTHER : CAUSE_TIMEOUT;
    return fault;
}

/* ---- A run ---- */

struct run {
    OP_HEADER;
    const char *subject, *gadget;
    struct principal *who;
    struct terms terms;
    unsigned restarts;
    uint64_t asked_at;
    struct timer pause;

    /* Each step replaces these. */
    struct pool *step; /* which has what the next one goes by */
    struct ledger *seen;
    struct verification *last, *next;
};

/* Both by gadget and user. */
static struct waiters runs, watchers;

static void run_finish(struct run *op, const struct fault *fault)
{
    for (struct op *watcher; (watcher = waiters_next(&watchers, op->subject, NULL));)
        verification_op_finish(watcher, fault, KEEP(watcher, op->last));
    pool_unref(op->step);
    pool_unref(op->last ? op->last->pool : NULL);
    op_end(op, NULL);
}

static void run_load(void *arg);

static void run_answered(void *arg, const struct fault *fault, json_t *value)
{
    struct run *op = arg;
    if (!op_arrive(op, NULL))
        return;
    if (clock_steady() - op->asked_at < kernel.verify_timeout_ms / 8 && op->terms.batch < BATCH_MAX)
        op->terms.batch *= 2;
    timer_start(&op->pause, op->last->elsewhere ? POLL_MS : 0, run_load, op);
}

static void run_stepped(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct run *op = arg;
    if (!fault) {
        pool_unref(op->last ? op->last->pool : NULL);
        pool_ref(ledger->pool);
        op->last = op->next;
        op->restarts += op->last->overtaken;
        fault = !op->last->finished && op->restarts > RESTARTS_MAX ? &fault_restless : NULL;
    }
    if (fault || op->last->finished) {
        run_finish(op, fault);
        return;
    }
    op->asked_at = clock_steady();
    op_expect(op);
    FOR_EACH (check, op->last->checks) {
        if (!check->strings)
            continue;
        op_expect(op);
        inquiry_ask(op->gadget, check, op->last->observer, run_answered, op);
    }
    run_answered(op, NULL, NULL);
}

static bool rule_step(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct run *op = arg;
    pool_hold(ledger->pool, op->step);
    op->next = admission_step(ledger, &op->terms, op->last);
    return true;
}

/* Whether the next step may have a question about it. */
static bool is_due(const struct run *op, const struct source *source)
{
    for (size_t i = 0; op->last && i < op->last->checks.count; i++) {
        const struct check *check = op->last->checks.at[i];
        if (text_equal(check->source->id, source->id))
            return check->strings || check->state == CHECK_OPEN;
    }
    return !text_equal(source->scope.user, op->who->user) &&
           !admission_stands(op->seen, source, op->who->user, op->terms.since);
}

static void run_got_applicant(void *arg, const struct fault *fault, struct applicant *applicant)
{
    struct run *op = arg;
    if (fault) {
        run_finish(op, fault);
        return;
    }
    pool_hold(op->step, applicant->pool);
    op->terms.applicant = applicant;
    struct wanted wanted = { .tables = WANT_SOURCES, .observer = op->who->user };
    size_t due = 0;
    FOR_EACH (source, *ledger_sources(op->seen))
        if (is_due(op, source) && due++ < SOURCES_AT_ONCE)
            tracked_want(op->step, &wanted, source->id, NULL);
    aftermath_run((struct change){ op->who, op->gadget, rule_step, .wanted = wanted }, run_stepped,
                  op);
}

static void run_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct run *op = arg;
    if (fault) {
        run_finish(op, fault);
        return;
    }
    pool_unref(op->step);
    op->step = pool_new();
    pool_hold(op->step, ledger->pool);
    op->seen = ledger;
    applicant_load(op->who->user, op->who->name, ledger_sources(ledger), run_got_applicant, op);
}

static void glance(const char *gadget, const char *user, ledger_cb *done, void *arg)
{
    ledger_glance(gadget, (struct wanted){ .tables = WANT_SOURCES, .observer = user }, done, arg);
}

static void run_load(void *arg)
{
    struct run *op = arg;
    glance(op->gadget, op->who->user, run_got_ledger, op);
}

/* Gives the one that is under way, or a new one. */
static struct run *run_obtain(const char *subject, const struct verify_order *order)
{
    struct run *op = waiters_next(&runs, subject, NULL);
    if (op)
        return op;
    op = value_op_new(sizeof *op, NULL, NULL);
    op->subject = pool_text(op->pool, subject);
    op->gadget = pool_text(op->pool, order->gadget);
    op->who = principal_new(op->pool, order->user, order->name, NULL, NULL, NULL);
    op->terms = (struct terms){ .since = order->since, .batch = FIRST_BATCH, .node = store_node() };
    waiters_join(&runs, subject, op);
    run_load(op);
    return op;
}

/* ---- One who wants to know ---- */

struct asking {
    OP_HEADER;
    struct verify_order order;
    const char *subject;
    unsigned runs;
    struct verification *standing; /* what the ledger shows */
    struct sources named;          /* those whose verdicts rest on a list of readers */
    struct op *watcher;            /* its place among those who wait for a run */
    struct timer patience;
};

static ledger_cb asking_got_ledger;

/* A pass is read again from the ledger, since the run's may be older than this question. */
static void asking_heard(void *arg, const struct fault *fault, struct verification *verification)
{
    struct asking *op = arg;
    timer_stop(&op->patience);
    if (fault || op->order.thorough || admission_obstacle(verification))
        verification_op_finish(op, fault, KEEP(op, verification));
    else
        glance(op->order.gadget, op->order.user, asking_got_ledger, op);
}

static void asking_gave_up(void *arg)
{
    struct asking *op = arg;
    const struct run *run = waiters_next(&runs, op->subject, NULL);
    if (op->watcher->finished)
        return;
    if (run->last)
        verification_op_finish(op->watcher, NULL, KEEP(op->watcher, run->last));
    else
        timer_start(&op->patience, POLL_MS, asking_gave_up, op);
}

static void asking_wait(struct asking *op)
{
    if (op->runs++ == RESTARTS_MAX) {
        op_end(op, &fault_restless);
        return;
    }
    run_obtain(op->subject, &op->order)->terms.thorough |= op->order.thorough;
    op->watcher = verification_op_new(sizeof *op->watcher, asking_heard, op);
    waiters_join(&watchers, op->subject, op->watcher);
    timer_start(&op->patience, op->order.patience_ms, asking_gave_up, op);
}

static void asking_got_applicant(void *arg, const struct fault *fault, struct applicant *applicant)
{
    struct asking *op = arg;
    if (fault || applicant->named.count == op->named.count)
        verification_op_finish(op, fault, op->standing);
    else
        asking_wait(op);
}

static void asking_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct asking *op = arg;
    const char *user = op->order.user;
    if (fault) {
        op_end(op, fault);
        return;
    }
    op->standing = POOL_NEW(op->pool, struct verification, op->pool,
                            KEEP(op, ledger)->gadget->sources_version, .finished = true);
    op->named = (struct sources){ 0 };
    FOR_EACH (source, *ledger_sources(ledger)) {
        if (!source_is_required(ledger, source, user))
            continue;
        if (!admission_stands(ledger, source, user, op->order.since)) {
            asking_wait(op);
            return;
        }
        const struct clearance *clearance = clearance_of(ledger_observer(ledger, user), source);
        if ((clearance->listed || clearance->vouched) && !verdict_is_kept(ledger, source, user))
            ARRAY_ADD(op->pool, op->named, source);
    }
    if (op->named.count)
        applicant_load(user, op->order.name, &op->named, asking_got_applicant, op);
    else
        verification_op_finish(op, NULL, op->standing);
}

void verify_run(struct verify_order order, verification_cb *done, void *arg)
{
    struct asking *op = verification_op_new(sizeof *op, done, arg);
    struct pool *pool = op->pool;
    op->order = (struct verify_order){ pool_text(pool, order.gadget),
                                       pool_text(pool, order.user),
                                       pool_text(pool, order.name),
                                       order.since ? order.since : verdicts_since(),
                                       order.patience_ms ? order.patience_ms
                                                         : kernel.verify_timeout_ms + GRACE_MS,
                                       order.thorough };
    op->subject = pool_printf(pool, "%s %s", order.gadget, order.user);
    if (order.thorough)
        asking_wait(op);
    else
        glance(order.gadget, order.user, asking_got_ledger, op);
}
