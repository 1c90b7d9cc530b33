#include "kernel/observers/aftermath.h"

#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/inquiry.h"
#include "kernel/observers/leaving.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/passes.h"
#include "kernel/sharing/sharing.h"
#include "op/waiters.h"
#include "store/nodes/recall.h"
#include "store/redis/query.h"

enum { DISMISSALS_AT_ONCE = 2, DISMISSALS_WAITING_MAX = 10000 };

/* ---- removeObserver(). Nothing rests on it, so one that fails or finds no room is let go. ---- */

struct dismissing {
    OP_HEADER;
    struct binding *binding;
    const char *observer;
};

static size_t dismissing_count;

static void dismissed(void *op, const struct fault *fault, json_t *value)
{
    dismissing_count--;
    op_end(op, NULL);
}

static void dismissing_start(void *arg)
{
    struct dismissing *op = arg;
    struct fault fault;
    if (gatekeeper_offered(span_of(op->binding->scope.gatekeeper), &fault))
        kernel.gatekeeper_call(op->binding, NULL, "removeObserver", json_pack("[s]", op->observer),
                               kernel.verify_timeout_ms, dismissed, op);
    else
        value_refuse(dismissed, op, &fault);
}

static void dismiss(const struct ledger *ledger, const struct dismissal *dismissal)
{
    static struct waiters lanes = { .start = dismissing_start };
    static unsigned turn;
    if (dismissing_count == DISMISSALS_WAITING_MAX)
        return;
    dismissing_count++;
    struct dismissing *op = value_op_new(sizeof *op, NULL, NULL);
    op->binding = record_copy(
        op->pool, &source_binding(ledger->pool, ledger->gadget->id, dismissal->source)->record);
    op->observer = pool_text(op->pool, dismissal->observer);
    waiters_join(&lanes, pool_printf(op->pool, "%u", turn++ % DISMISSALS_AT_ONCE), op);
}

/* ---- Changes ---- */

struct errand {
    OP_HEADER;
    const char *gadget;
    rule_fn *rule;
    bool narrowing;
    struct ledger *ledger;
};

static bool is_among(const struct principal *who, const void *users)
{
    return json_object_get(users, who->user) != NULL;
}

static bool is_not_among(const struct principal *who, const void *users)
{
    return !is_among(who, users);
}

/*
 * `choice`, which also goes to other nodes, has the users who are `spared`, or `evicted`, or both.
 */
static void end_views(const char *gadget, const json_t *choice)
{
    const json_t *spared = json_object_get(choice, "spared"),
                 *evicted = json_object_get(choice, "evicted");
    if (spared)
        views_end(gadget, is_not_among, spared);
    if (evicted)
        views_end(gadget, is_among, evicted);
}

static json_t *set_of(const struct texts *users)
{
    json_t *set = json_object();
    FOR_EACH (user, *users)
        json_object_set(set, user, json_true());
    return set;
}

void binding_stop(const struct binding *binding)
{
    kernel.gatekeepers_stop(
        BY_BINDING, binding->id,
        pool_printf(binding->pool, "The binding %s has been removed.", binding->name));
}

static void errand_recalled(void *arg, const struct fault *fault, json_t *value)
{
    struct errand *op = arg;
    ledger_op_finish(op, fault, op->ledger);
}

static void errand_changed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct errand *op = arg;
    op->ledger = KEEP(op, ledger);
    struct aftermath after =
        ledger && !ledger->discarded ? ledger->aftermath : (struct aftermath){ 0 };
    /* With no answer from Redis, nobody knows whether it has committed. */
    after.narrowed |= op->narrowing && fault && fault->code == FAULT_UNAVAILABLE;
    json_t *choice = pool_take(
        op->pool, json_pack("{so*so*}", "spared", after.narrowed ? set_of(&after.spared) : NULL,
                            "evicted", after.evicted.count ? set_of(&after.evicted) : NULL));
    end_views(op->gadget, choice);
    FOR_EACH (binding, after.unbound)
        binding_stop(binding);
    if (after.unbound.count) {
        kernel.bindings_changed(op->gadget, ledger_binding_names(ledger));
        recall(RECALL_GADGET, json_pack("{ss}", "gadget", op->gadget), NULL, NULL, NULL, NULL);
    }
    FOR_EACH (dismissal, after.dismissed)
        dismiss(ledger, dismissal);
    if (json_object_size(choice))
        recall(RECALL_VIEWS, json_pack("{sssO}", "gadget", op->gadget, "choice", choice), fault,
               NULL, errand_recalled, op);
    else
        errand_recalled(op, fault, NULL);
}

static bool errand_decide(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct errand *op = arg;
    return op->rule(ledger, op->op.arg, fault);
}

static void errand_start(struct change change, bool narrowing, ledger_cb *done, void *arg)
{
    struct errand *op = ledger_op_new(sizeof *op, done, arg);
    op->gadget = pool_text(op->pool, change.gadget);
    op->rule = change.rule;
    op->narrowing = narrowing;
    change.rule = errand_decide;
    change_run(change, errand_changed, op);
}

void aftermath_run(struct change change, ledger_cb *done, void *arg)
{
    errand_start(change, false, done, arg);
}

void aftermath_run_narrowing(struct change change, ledger_cb *done, void *arg)
{
    errand_start(change, true, done, arg);
}

static bool needs_verifying(const struct principal *who, const void *gadget)
{
    return !view_is_free(who, gadget);
}

static void recheck_got_gadget(void *arg, const struct fault *fault, struct gadget *gadget)
{
    if (gadget && gadget->source_users.count)
        views_end(gadget->id, needs_verifying, gadget);
    recall_release(NULL, fault, NULL);
}

void aftermath_recheck(const json_t *subject)
{
    if (subject) {
        end_views(record_string(subject, "gadget"), json_object_get(subject, "choice"));
        return;
    }
    json_t *gadgets = passes_list(NULL, true), *each;
    const char *gadget;
    json_object_foreach (gadgets, gadget, each) {
        recall_hold();
        store_get_gadget(gadget, recheck_got_gadget, NULL);
    }
    json_decref(gadgets);
}

/* ---- Those who have left ---- */

struct eviction {
    OP_HEADER;
    struct departure departure;
};

static bool rule_evict(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct eviction *op = arg;
    observers_remove(ledger, &op->departure);
    return true;
}

static void eviction_run(struct eviction *op, const char *gadget)
{
    aftermath_run_narrowing(
        (struct change){ .gadget = gadget, .rule = rule_evict, .wanted.tables = WANT_OBSERVED },
        ledger_op_finish, op);
}

void observers_evict(const char *gadget, const struct texts *users, bool removed)
{
    struct eviction *op = ledger_op_new(sizeof *op, NULL, NULL);
    op->departure.removed = removed;
    FOR_EACH (user, *users)
        ARRAY_ADD(op->pool, op->departure.users, pool_text(op->pool, user));
    eviction_run(op, gadget);
}

static void tidy_got_roster(void *arg, const struct fault *fault, struct reach *roster)
{
    struct eviction *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    op->departure.all_others = true;
    /* An owner who is suspended is not on it, and has lost nothing for good. */
    ARRAY_ADD(op->pool, op->departure.users, KEEP(op, roster)->graph->gadget->owner);
    FOR_EACH (reached, roster->all)
        ARRAY_ADD(op->pool, op->departure.users, reached->user);
    eviction_run(op, roster->graph->gadget->id);
}

void observers_tidy(const char *gadget, ledger_cb *done, void *arg)
{
    sharing_roster(gadget, tidy_got_roster, ledger_op_new(sizeof(struct eviction), done, arg));
}
