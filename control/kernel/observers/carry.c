#include "kernel/observers/carry.h"

#include "kernel/core/users.h"
#include "kernel/observers/flows.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/openings.h"

/* Reads that were not tracked are known to be the same only for as long as two stay joined. */
static bool would_grow(struct ledger *ledger, const struct source *own,
                       const struct reading *reading, bool merging)
{
    bool others_overflowed = reading->overflowed && !(own && tracked_is_incomplete(own));
    FOR_EACH (holding, reading->holdings)
        others_overflowed |=
            merging && holding->ledger != ledger && tracked_is_incomplete(holding->source);
    if (others_overflowed || (own && tracked_is_incomplete(own) && !merging))
        return others_overflowed;
    return json_array_size(
        strings_without(ledger->pool, reading->strings, tracked_all(ledger, own)));
}

bool carry_needs_owner(struct ledger *ledger, const struct source *own,
                       const struct reading *reading)
{
    const struct gadget *gadget = ledger->gadget;
    return own && own->given && reading->live && !text_equal(gadget->owner_name, USER_OPERATOR) &&
           !clearance_is_fresh(clearance_of(ledger_observer(ledger, gadget->owner), own),
                               verdicts_since());
}

struct readings carry_lacking(struct pool *pool, struct ledger *ledger, const struct readings *all,
                              bool merging)
{
    struct readings lacking = { 0 };
    FOR_EACH (reading, *all) {
        const struct source *own = sources_find(ledger, &reading->source->scope);
        bool grows = would_grow(ledger, own, reading, merging);
        if (!own || !own->read || grows || carry_needs_owner(ledger, own, reading))
            ARRAY_ADD(pool, lacking, pool_copy(pool, reading, sizeof *reading))->grows = grows;
    }
    return lacking;
}

/* Whether the ledger has come to track something that the reading's people were not tried on. */
static bool is_overtaken(struct ledger *ledger, const struct reading *reading)
{
    const struct source *own = sources_find(ledger, &reading->source->scope);
    return !reading->overflowed && own &&
           (tracked_is_incomplete(own) ||
            json_array_size(
                strings_without(ledger->pool, tracked_all(ledger, own), reading->strings)));
}

/* Whoever has not passed is left to a check of their own, of the reads from `place` on. */
static void leave_behind(struct ledger *ledger, const struct source *source,
                         const struct reading *reading, int64_t place)
{
    struct index *passed = index_new(ledger->pool);
    FOR_EACH (passing, reading->passed)
        index_put(passed, passing->check.user, passing);
    FOR_EACH (observer, *ledger_observers(ledger)) {
        struct clearance *clearance = clearance_of(observer, source);
        const struct passing *passing = index_get(passed, observer->user);
        if (!clearance || (passing && !passing->check.vouched))
            continue;
        clearance->missed |= tracked_is_incomplete(source);
        clearance_fall_behind(clearance, place);
        if (!passing)
            observer_shut_out(ledger, observer, clearance);
    }
}

static bool carry_one(struct ledger *ledger, const struct reading *reading, bool given,
                      struct fault *fault)
{
    const struct scope *scope = &reading->source->scope;
    struct source *source = sources_find(ledger, scope);
    if (!source) {
        if (!(source = sources_add(ledger, reading->source->id, scope, fault)))
            return false;
        source->given =
            (given || !reading->live) && !text_equal(scope->user, ledger->gadget->owner);
    }
    if (!source->read) {
        ledger_log(ledger, (struct event){ .name = "source.carry",
                                           .gatekeeper = scope->gatekeeper,
                                           .url = scope->resource->url,
                                           .account_of = scope->user_name });
        source_mark(ledger, source);
    }
    int64_t place = tracked_count(ledger, source);
    if (reading->grows) {
        tracked_add(ledger, source,
                    strings_without(ledger->pool, reading->strings, tracked_all(ledger, source)));
        source->overflowed |= reading->overflowed;
        source->untracked |= reading->overflowed;
        leave_behind(ledger, source, reading, place);
    }
    FOR_EACH (passing, reading->passed)
        admission_grant(ledger, &passing->check, source, passing->checked);
    source_narrow(ledger, source);
    return true;
}

/* A gadget that an agent has just made is prohibited only until it has the agent's sources. */
static void settle_prohibition(struct ledger *ledger, bool prohibited)
{
    struct gadget *gadget = ledger->gadget;
    bool for_good = gadget->sharing_prohibited && !gadget->unmerged;
    if (prohibited && !for_good)
        ledger_log(ledger, (struct event){ .name = "share.prohibit" });
    gadget->sharing_prohibited = prohibited || for_good;
    gadget->unmerged = false;
}

bool carry_in(struct ledger *ledger, const struct load *load, const struct texts *openings,
              bool merging, struct fault *fault)
{
    bool overtaken = !openings_are_known(ledger->gadget, openings) ||
                     (load->prohibited && ledger->gadget->shared);
    FOR_EACH (reading, load->readings)
        overtaken |= is_overtaken(ledger, reading);
    if (overtaken)
        return REFUSE_AS(fault, &fault_overtaken);
    FOR_EACH (reading, load->readings)
        if (!carry_one(ledger, reading, load->given, fault))
            return false;
    if (merging)
        settle_prohibition(ledger, load->prohibited);
    return true;
}
