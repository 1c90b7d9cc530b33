#include "kernel/observers/propagate.h"

#include "kernel/observers/aftermath.h"
#include "kernel/observers/joined.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/verify.h"
#include "kernel/observers/vetting.h"
#include "op/waiters.h"
#include "store/gadgets/gadgets.h"

enum { ATTEMPTS_MAX = 16 };

struct propagation {
    OP_HEADER;
    const char *origin;
    struct inflow *inflow; /* NULL for a merge */
    unsigned attempts;
    bool tidied;
    bool light;       /* it is one read, and the joined seem to have nothing else to pass on */
    const char *held; /* why the origin will not take a first read */
    struct joined *joined;
    struct loads loads; /* for the members that this is to reach */
    size_t at;
    struct inflow carried; /* the inflow, as the member in hand gets it */
};

static joined_cb got_joined;

static void restart(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct propagation *op = arg;
    if (fault || op->attempts++ == ATTEMPTS_MAX)
        op_end(op, fault ? fault : &fault_overtaken);
    else if (op->light)
        joined_load_for(op->inflow->binding, op->inflow->observation->track, got_joined, op);
    else
        joined_load(op->origin, got_joined, op);
}

/* Whether a step at a member lets the next begin. Otherwise the operation has been dealt with. */
static bool goes_on(struct propagation *op, const struct fault *fault)
{
    if (fault_is(fault, CAUSE_NO_GADGET) || fault_is(fault, CAUSE_OVERTAKEN))
        restart(op, NULL, NULL);
    else if (fault)
        op_end(op, fault);
    return !fault;
}

static const struct gadget *in_hand(const struct propagation *op)
{
    return op->loads.at[op->at]->ledger->gadget;
}

/* ---- Refusing ---- */

/* Only an agent is told more than a gadget would be, and only of its own user's gadgets. */
static bool may_name(const struct propagation *op)
{
    FOR_EACH (member, op->joined->members)
        if (text_equal(member->gadget->id, op->origin))
            return member->gadget->is_agent &&
                   text_equal(member->gadget->owner, in_hand(op)->owner);
    return false;
}

static const char *verb_of(const struct propagation *op)
{
    return op->inflow ? "The read was blocked" : "The agent cannot open this gadget";
}

static void refuse_person(struct propagation *op, const char *name, const struct scope *scope,
                          enum check_state state)
{
    const char *person = !may_name(op) ? "a collaborator on an open gadget"
                         : in_hand(op)->is_agent
                             ? pool_printf(op->pool, "its user, %.100s,", name)
                             : pool_printf(op->pool, "%.100s, who has access to \"%.150s\",", name,
                                           in_hand(op)->title);
    op_end(op, FAULT(FAULT_UNVERIFIED, "%s: %s may not see what %s from %s, since %s.", verb_of(op),
                     person, op->inflow ? "it would get" : "has been read", scope_vendor(scope),
                     check_cause(state)));
}

static void refuse_prohibited(struct propagation *op)
{
    const char *gadget =
        may_name(op) ? pool_printf(op->pool, "\"%.150s\"", in_hand(op)->title) : "an open gadget";
    op_end(op, FAULT(FAULT_UNVERIFIED, "%s: %s data that must not be shared, and %s is shared.",
                     verb_of(op), op->inflow ? "it would get" : "it would hold", gadget));
}

/* ---- 4. The origin's own rule ---- */

static bool rule_origin(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct propagation *op = arg;
    return inflow_decide(ledger, op->inflow, fault);
}

static void run_at_origin(struct propagation *op, bool rehearsal, ledger_cb *next);
static ledger_cb origin_decided;

static void owner_verified(void *arg, const struct fault *fault, struct verification *verification)
{
    struct propagation *op = arg;
    const struct check *cause = fault ? NULL : admission_obstacle(verification);
    for (size_t i = 0; !fault && !cause && i < verification->checks.count; i++) {
        const struct check *check = verification->checks.at[i];
        cause = check->state != CHECK_VERIFIED &&
                        text_equal(check->source->id, op->inflow->binding->source)
                    ? check
                    : NULL;
    }
    if (fault)
        op_end(op, fault);
    else if (cause)
        op_end(op, FAULT(FAULT_UNVERIFIED, "%s, and %s.%s", op->held, check_cause(cause->state),
                         naming_advice(op->pool, &cause->source->scope)));
    else
        run_at_origin(op, false, origin_decided);
}

static void owner_found(void *arg, const struct fault *fault, struct gadget *gadget)
{
    struct propagation *op = arg;
    if (gadget)
        verify_run((struct verify_order){ gadget->id, gadget->owner, gadget->owner_name,
                                          op->inflow->since, .thorough = true },
                   owner_verified, op);
    else
        op_end(op, fault ? fault : &fault_no_gadget);
}

/* The owner is tried even if she is away, so that what she could pass is never held up. */
static void origin_decided(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct propagation *op = arg;
    if (fault_is(fault, CAUSE_OVERTAKEN) && op->inflow->repeat) {
        op->inflow->repeat = false;
        run_at_origin(op, false, origin_decided);
    } else if (fault_is(fault, CAUSE_OVERTAKEN)) {
        restart(op, NULL, NULL);
    } else if (fault_is(fault, CAUSE_HELD) && !op->held) {
        op->held = pool_text(op->pool, fault->message);
        store_get_gadget(op->origin, owner_found, op);
    } else {
        op_end(op, fault);
    }
}

static void run_at_origin(struct propagation *op, bool rehearsal, ledger_cb *next)
{
    op->inflow->rehearsal = rehearsal;
    op->inflow->openings = op->joined ? &op->joined->openings : NULL;
    aftermath_run((struct change){ .gadget = op->origin,
                                   .rule = rule_origin,
                                   .wanted = inflow_wants(op->inflow) },
                  next, op);
}

/* ---- 3. An observation is rehearsed everywhere, and then recorded in the others ---- */

static void observe_next(struct propagation *op);

static bool rule_observe(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct propagation *op = arg;
    return inflow_decide(ledger, &op->carried, fault);
}

static void observed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct propagation *op = arg;
    if (!goes_on(op, fault))
        return;
    if (!op->carried.blockers.count) {
        op->at++;
        observe_next(op);
    } else if (!op->tidied) {
        /* The graph decides, and a record may have outlived its person's access. */
        op->tidied = true;
        observers_tidy(in_hand(op)->id, restart, op);
    } else {
        refuse_person(op, op->carried.blockers.at[0], &op->inflow->binding->scope,
                      op->carried.doubtful ? CHECK_UNREACHABLE : CHECK_REFUSED);
    }
}

static void observe_next(struct propagation *op)
{
    if (op->at == op->loads.count && op->carried.rehearsal) {
        op->carried.rehearsal = false;
        op->at = 0;
    }
    if (op->at == op->loads.count) {
        run_at_origin(op, false, origin_decided);
        return;
    }
    struct ledger *member = op->loads.at[op->at]->ledger;
    op->carried.source = op->light ? sources_find(member, &op->inflow->binding->scope)->id : NULL;
    aftermath_run((struct change){ .gadget = member->gadget->id,
                                   .rule = rule_observe,
                                   .wanted = inflow_wants(&op->carried) },
                  observed, op);
}

/* A read that one member blocks must not be left tracked, or prohibiting, in another. */
static void origin_rehearsed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct propagation *op = arg;
    op->at = 0;
    op->carried = *op->inflow;
    op->carried.carried = true;
    if (fault || op->inflow->blockers.count)
        origin_decided(op, fault, NULL);
    else
        observe_next(op);
}

/* ---- 2. The sources are carried in ---- */

static void carry_next(struct propagation *op);

static bool rule_carry(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct propagation *op = arg;
    return carry_in(ledger, op->loads.at[op->at], &op->joined->openings, !op->inflow, fault);
}

static void carried(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct propagation *op = arg;
    if (!goes_on(op, fault))
        return;
    op->at++;
    carry_next(op);
}

/* Before a read, even a member that lacks nothing has to show that it has no new opening. */
static void carry_next(struct propagation *op)
{
    if (op->at < op->loads.count)
        aftermath_run(
            (struct change){ .gadget = in_hand(op)->id,
                             .rule = rule_carry,
                             .wanted.tables = op->light ? 0 : WANT_OBSERVED | WANT_TRACKED },
            carried, op);
    else if (!op->inflow)
        op_end(op, NULL);
    else if (op->inflow->observation)
        run_at_origin(op, true, origin_rehearsed);
    else
        run_at_origin(op, false, origin_decided);
}

/* ---- 1. Each member's people are tried first, so that a refusal changes none ---- */

static void try_next(struct propagation *op);

static void tried(void *arg, const struct fault *fault, struct check *failure)
{
    struct propagation *op = arg;
    if (!goes_on(op, fault))
        return;
    if (failure) {
        refuse_person(op, failure->name, &failure->source->scope, failure->state);
        return;
    }
    op->at++;
    try_next(op);
}

static void try_next(struct propagation *op)
{
    bool prohibits =
        op->inflow && op->inflow->observation && op->inflow->observation->prohibits_sharing;
    for (; op->at < op->loads.count; op->at++) {
        struct load *load = op->loads.at[op->at];
        if ((load->prohibited || prohibits) && in_hand(op)->shared) {
            refuse_prohibited(op);
            return;
        }
        if (load->readings.count) {
            vetting_run(load, tried, op);
            return;
        }
    }
    op->at = 0;
    carry_next(op);
}

/* A merge passes over a member that it would not change: a new opening there merges anew. */
static bool must_reach(const struct propagation *op, const struct load *load)
{
    const struct gadget *gadget = load->ledger->gadget;
    if (op->inflow)
        return !text_equal(gadget->id, op->origin);
    return load->readings.count || gadget->unmerged ||
           (load->prohibited && !gadget->sharing_prohibited);
}

static void got_joined(void *arg, const struct fault *fault, struct joined *joined)
{
    struct propagation *op = arg;
    if (!fault && op->light && !joined_are_level(joined, &op->inflow->binding->scope)) {
        op->light = false;
        restart(op, NULL, NULL);
        return;
    }
    struct readings all =
        fault || op->light
            ? (struct readings){ 0 }
            : joined_readings(joined, op->inflow ? &op->inflow->binding->scope : NULL);
    if (fault || all.count > SOURCES_MAX) {
        op_end(op, fault ? fault
                         : FAULT(FAULT_LIMIT,
                                 "An agent and the gadgets that it has open can have read at most "
                                 "%d resources between them.",
                                 SOURCES_MAX));
        return;
    }
    op->joined = KEEP(op, joined);
    op->loads = (struct loads){ 0 };
    op->at = 0;
    bool prohibited = !op->inflow && joined_are_prohibited(joined);
    FOR_EACH (member, joined->members) {
        struct load *load = POOL_NEW(op->pool, struct load, member,
                                     carry_lacking(op->pool, member, &all, !op->inflow), prohibited,
                                     joined_have_guest_agent(joined, member->gadget));
        if (must_reach(op, load))
            ARRAY_ADD(op->pool, op->loads, load);
    }
    try_next(op);
}

static void merge_start(void *op)
{
    restart(op, NULL, NULL);
}

/* All that ask while one of an agent's is running share the next, which sees their openings. */
void propagate_merge(const char *agent, value_cb *done, void *arg)
{
    static struct waiters merges = { .start = merge_start, .share = true };
    struct propagation *op = value_op_new(sizeof *op, done, arg);
    op->origin = pool_text(op->pool, agent);
    waiters_join(&merges, agent, op);
}

void propagate_inflow(struct inflow *inflow, value_cb *done, void *arg)
{
    struct propagation *op = value_op_new(sizeof *op, done, arg);
    op->origin = inflow->binding->gadget;
    op->inflow = inflow;
    op->light = inflow->observation != NULL;
    inflow->since = verdicts_since();
    run_at_origin(op, false, origin_decided);
}
