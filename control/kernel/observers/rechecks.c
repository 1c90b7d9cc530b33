#include "kernel/observers/rechecks.h"

#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/verify.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/passes.h"
#include "op/waiters.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/ledger.h"

/* Sessions are looked at ten times in a verdict's lifetime, and at least this often. */
enum { SWEEPS_PER_LIFETIME = 10, SWEEP_MAX_MS = 10 * 1000, TICK_MS = 1000 };

static uint64_t sweep_period(void)
{
    uint64_t period = kernel.verify_lifetime_ms / SWEEPS_PER_LIFETIME;
    return period < SWEEP_MAX_MS ? period : SWEEP_MAX_MS;
}

/* It stays in `rechecks` for a while after its answer, so that failures are not tried too often. */
struct recheck {
    OP_HEADER;
    const char *gadget, *user;
    struct timer rest;
};

static struct waiters rechecks;

static bool is_user(const struct principal *who, const void *user)
{
    return text_equal(who->user, user);
}

static void recheck_rested(void *op)
{
    op_end(op, NULL);
}

static void recheck_answered(void *arg, const struct fault *fault,
                             struct verification *verification)
{
    struct recheck *op = arg;
    /* A failure that ends their verdict has ended their sessions too. */
    const struct check *obstacle = fault ? NULL : admission_obstacle(verification);
    bool failed = fault || obstacle;
    if (fault || (obstacle && !check_has_failed(obstacle)))
        views_end(op->gadget, is_user, op->user);
    timer_start(&op->rest, failed ? sweep_period() : 0, recheck_rested, op);
}

/* A verdict that would run out before the next sweep is renewed now. */
static void recheck(struct ledger *ledger, const char *user, const char *name)
{
    int64_t since = verdicts_since() + (int64_t)sweep_period();
    bool due = false;
    FOR_EACH (source, *ledger_sources(ledger))
        due |= source_is_required(ledger, source, user) &&
               !admission_stands(ledger, source, user, since);
    const char *subject = due ? pool_printf(ledger->pool, "%s %s", ledger->gadget->id, user) : NULL;
    if (!due || text_equal(name, USER_OPERATOR) || waiters_next(&rechecks, subject, NULL))
        return;

    struct recheck *op = value_op_new(sizeof *op, NULL, NULL);
    op->gadget = pool_text(op->pool, ledger->gadget->id);
    op->user = pool_text(op->pool, user);
    waiters_join(&rechecks, subject, op);
    verify_run((struct verify_order){ op->gadget, user, name, .since = since }, recheck_answered,
               op);
}

void recheck_if_due(struct ledger *ledger, const struct scope *scope)
{
    recheck(ledger, scope->user, scope->user_name);
}

static bool is_agent(const struct principal *who, const void *arg)
{
    return who->kind == PRINCIPAL_AGENT;
}

static void gifts_checked(void *arg, const struct fault *fault, json_t *value)
{
    struct recheck *op = arg;
    if (fault)
        views_end(op->gadget, is_agent, NULL);
    op_end(op, NULL);
}

/* An agent that stays goes on bringing in what it reads, which its gadget's owner must still pass.
 */
static void recheck_gifts(struct ledger *ledger)
{
    const struct gadget *gadget = ledger->gadget;
    bool due = false;
    FOR_EACH (source, *ledger_sources(ledger))
        due |= source->given &&
               !clearance_is_fresh(clearance_of(ledger_observer(ledger, gadget->owner), source),
                                   verdicts_since());
    if (!due || !gadget->openings.count || waiters_next(&rechecks, gadget->id, NULL))
        return;
    struct recheck *op = value_op_new(sizeof *op, NULL, NULL);
    op->gadget = pool_text(op->pool, gadget->id);
    waiters_join(&rechecks, op->gadget, op);
    propagate_merge(op->gadget, gifts_checked, op);
}

/* ---- The sweep: one gadget at a time ---- */

static struct {
    json_t *viewers; /* {GADGET: {USER: name}} */
    void *at;
    uint64_t began;
    bool naming; /* whether that was allowed then */
    struct timer timer;
} sweep;

static void sweep_next(void);

static void sweep_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    const char *user;
    json_t *name;
    json_object_foreach (json_object_iter_value(sweep.at), user, name) {
        if (ledger)
            recheck(ledger, user, json_string_value(name));
        else if (fault_is(fault, CAUSE_DAMAGED))
            views_end(json_object_iter_key(sweep.at), is_user, user);
    }
    if (ledger && text_equal(ledger->gadget->owner, ledger->wanted.observer))
        recheck_gifts(ledger);
    sweep.at = json_object_iter_next(sweep.viewers, sweep.at);
    sweep_next();
}

/* Only those who are here, and the owner, are read; and nobody if it has no sources. */
static void sweep_got_gadget(void *arg, const struct fault *fault, struct gadget *gadget)
{
    if (!gadget || !gadget->source_users.count) {
        sweep_got_ledger(NULL, fault, NULL);
        return;
    }
    struct wanted wanted = { .tables = WANT_SOURCES, .observer = gadget->owner };
    const char *user;
    json_t *name;
    json_object_foreach (json_object_iter_value(sweep.at), user, name)
        ARRAY_ADD(gadget->pool, wanted.others, user);
    ledger_glance(gadget->id, wanted, sweep_got_ledger, NULL);
}

/* An admin's forbidding of named readers takes no longer than a tick. */
static void sweep_tick(void *arg)
{
    if (clock_steady() - sweep.began >= sweep_period() || sweep.naming != naming_allowed()) {
        sweep.began = clock_steady();
        sweep.naming = naming_allowed();
        json_decref(sweep.viewers);
        sweep.viewers = passes_list_viewers();
        sweep.at = json_object_iter(sweep.viewers);
    }
    sweep_next();
}

static void sweep_next(void)
{
    if (sweep.at)
        store_get_gadget(json_object_iter_key(sweep.at), sweep_got_gadget, NULL);
    else
        timer_start(&sweep.timer, sweep_period() < TICK_MS ? sweep_period() : TICK_MS, sweep_tick,
                    NULL);
}

void rechecks_start(void)
{
    sweep_next();
}
