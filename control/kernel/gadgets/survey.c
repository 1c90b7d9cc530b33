#include "kernel/gadgets/survey.h"

#include "kernel/accounts/resolve.h"
#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/inquiry.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/walk.h"
#include "loop/loop.h"
#include "store/gadgets/ledger.h"
#include "store/users/resources.h"

enum { NAMES_TRIED_MAX = 100 };

/* It lasts until every trial has ended, which may be after it has answered. */
struct surveying {
    OP_HEADER;
    struct op *answer; /* NULL once it has */
    const char *from;
    struct principal *taker;
    struct survey survey;
    struct timer patience;

    struct sources taken; /* the new owner's own, which may have nothing in them yet */
    value_cb *next;       /* of the walk */
    void *walk;
    size_t named; /* moves */
    unsigned attempt;
};

static void answer(void *arg)
{
    struct surveying *op = arg;
    struct op *answer = op->answer;
    op->answer = NULL;
    timer_stop(&op->patience);
    if (answer)
        survey_op_finish(answer, op_note(op, NULL), KEEP(answer, &op->survey));
}

static void arrive(void *op, const struct fault *fault, json_t *value)
{
    if (!op_arrive(op, fault))
        return;
    answer(op);
    op_end(op, NULL);
}

/* ---- Each store keeps its name if the new owner has not used that, and else gets a number ---- */

static void name_next(void *arg, const struct fault *fault, json_t *value);

static void name_checked(void *arg, const struct fault *fault, json_t *unused)
{
    struct surveying *op = arg;
    const struct move *move = op->survey.moves.at[op->named];
    bool free = json_is_true(unused);
    for (size_t i = 0; free && i < op->named; i++)
        free = !scope_equal(op->survey.moves.at[i]->to, move->to);
    FOR_EACH (source, op->taken)
        free &= !scope_equal(&source->scope, move->to);
    if (free || move->begun) {
        op->named++;
        op->attempt = 0;
    }
    name_next(op, fault, NULL);
}

static void name_resolved(void *arg, const struct fault *fault, struct binding *binding)
{
    struct surveying *op = arg;
    if (fault) {
        arrive(op, fault, NULL);
        return;
    }
    op->survey.moves.at[op->named]->to = &KEEP(op, binding)->scope;
    struct resource_store store = resource_of(&binding->scope);
    resource_is_unused(&store, name_checked, op);
}

static void name_next(void *arg, const struct fault *fault, json_t *value)
{
    struct surveying *op = arg;
    if (fault || op->named == op->survey.moves.count) {
        timer_start(&op->patience, kernel.verify_timeout_ms, answer, op);
        arrive(op, fault, NULL);
        return;
    }
    const struct move *move = op->survey.moves.at[op->named];
    const char *url = move->begun ? move->begun : move->from->resource->url;
    if (op->attempt++)
        url = op->attempt < NAMES_TRIED_MAX
                  ? pool_printf(op->pool, "%s-%u", url, op->attempt)
                  : pool_printf(op->pool, "%s-%s", url, id_new(op->pool, EPOCH_SIZE));
    scope_resolve(op->taker, span_of(url), span_of(move->from->gatekeeper), SPAN(""), name_resolved,
                  op);
}

/* ---- The gadgets ---- */

static void try_taker(struct surveying *op, struct ledger *ledger, const struct source *source)
{
    const struct principal *taker = op->taker;
    const struct observer *observer = ledger_observer(ledger, taker->user);
    const struct choice *choice =
        observer ? ARRAY_FIND(observer->choices, source, source->id) : NULL;
    struct hindrance *trial =
        POOL_NEW(op->pool, struct hindrance, ledger->gadget,
                 { source, taker->user, taker->name,
                   .strings = tracked_is_incomplete(source) ? NULL : tracked_all(ledger, source) });
    trial->check.again = clearance_is_current(clearance_of(observer, source)) &&
                         !clearance_of(observer, source)->vouched;
    ARRAY_ADD(op->pool, op->survey.tried, trial);
    op_expect(op);
    inquiry_try(op->pool, ledger->gadget->id, &trial->check, choice ? choice->account : NULL,
                arrive, op);
}

static void got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct surveying *op = arg;
    const struct principal *taker = op->taker;
    if (fault) {
        op->next(op->walk, fault_is_unlisted(fault) ? NULL : fault, NULL);
        return;
    }
    pool_hold(op->pool, ledger->pool);
    FOR_EACH (source, *ledger_sources(ledger)) {
        struct move *move = move_of(&op->survey.moves, source);
        if (!move && source_is_movable(source, op->from))
            move = ARRAY_ADD(op->pool, op->survey.moves,
                             POOL_NEW(op->pool, struct move, .from = &source->scope));
        if (move && source->moving_to)
            move->begun = source->moving_to;
        if (!move && !text_equal(taker->name, USER_OPERATOR) &&
            admission_is_lacking(ledger, source, taker->user, verdicts_since()))
            try_taker(op, ledger, source);
    }
    op->next(op->walk, NULL, NULL);
}

static bool visit(void *arg, const struct gadget *gadget, value_cb *next, void *walk)
{
    struct surveying *op = arg;
    if (!text_equal(gadget->owner, op->from))
        return false;
    struct gadgets *list = gadget->sharing_prohibited ? &op->survey.kept : &op->survey.moving;
    ARRAY_ADD(op->pool, *list, record_copy(op->pool, &gadget->record));
    if (gadget->sharing_prohibited || !gadget->source_users.count)
        return false;
    op->next = next;
    op->walk = walk;
    ledger_glance(
        gadget->id,
        (struct wanted){ .tables = WANT_SOURCES | WANT_TRACKED, .observer = op->taker->user },
        got_ledger, op);
    return true;
}

static void got_takers_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct surveying *op = arg;
    for (size_t i = 0; ledger && i < ledger_sources(ledger)->count; i++)
        if (source_is_movable(ledger_sources(ledger)->at[i], op->taker->user))
            ARRAY_ADD(op->pool, op->taken,
                      record_copy(op->pool, &ledger_sources(ledger)->at[i]->record));
    op->next(op->walk, fault_is_unlisted(fault) ? NULL : fault, NULL);
}

static bool visit_takers(void *arg, const struct gadget *gadget, value_cb *next, void *walk)
{
    struct surveying *op = arg;
    if (!op->survey.moves.count || !texts_have(&gadget->source_users, op->taker->user))
        return false;
    op->next = next;
    op->walk = walk;
    ledger_glance(gadget->id, (struct wanted){ .tables = WANT_SOURCES }, got_takers_ledger, op);
    return true;
}

static void walked(void *arg, const struct fault *fault, json_t *value)
{
    struct surveying *op = arg;
    if (fault)
        arrive(op, fault, NULL);
    else
        walk_gadgets(op->taker->user, visit_takers, name_next, op);
}

void survey_run(const struct user *from, const struct user *to, survey_cb *done, void *arg)
{
    struct surveying *op = value_op_new(sizeof *op, NULL, NULL);
    op->answer = survey_op_new(sizeof *op->answer, done, arg);
    op->survey.pool = op->pool;
    op->from = pool_text(op->pool, from->id);
    op->taker = principal_new(op->pool, to->id, to->name, NULL, NULL, NULL);
    op_expect(op);
    walk_gadgets(from->id, visit, walked, op);
}
