#include "kernel/observers/carry.h"

#include "kernel/observers/flows.h"
#include "kernel/sharing/openings.h"

bool reading_would_grow(struct ledger *ledger, const struct source *source,
                        const struct reading *reading)
{
    bool overflowed = source && source->overflowed;
    if (overflowed || reading->overflowed)
        return !overflowed;
    json_t *old = sources_tracked(ledger, source),
           *all = tracked_join(ledger->pool, old, reading->strings);
    return !all || json_array_size(all) > json_array_size(old);
}

struct readings carry_lacking(struct pool *pool, struct ledger *ledger, const struct readings *all)
{
    struct readings lacking = { 0 };
    FOR_EACH (reading, *all) {
        const struct source *own = sources_find(ledger, &reading->source->scope);
        if (!own || !own->read || reading_would_grow(ledger, own, reading))
            ARRAY_ADD(pool, lacking, pool_copy(pool, reading, sizeof *reading));
    }
    return lacking;
}

/* Whether the ledger has come to track something that the reading's people were not tried on. */
static bool is_overtaken(struct ledger *ledger, const struct reading *reading)
{
    const struct source *own = sources_find(ledger, &reading->source->scope);
    json_t *all = tracked_join(ledger->pool, reading->strings, sources_tracked(ledger, own));
    bool more = !all || json_array_size(all) > json_array_size(reading->strings) ||
                (own && own->overflowed);
    return more && !reading->overflowed;
}

static bool carry_one(struct ledger *ledger, const struct reading *reading, struct fault *fault)
{
    const struct scope *scope = &reading->source->scope;
    struct source *source = sources_find(ledger, scope);
    bool grown = !source || reading_would_grow(ledger, source, reading);
    if (!source && !(source = sources_add(ledger, reading->source->id, scope, fault)))
        return false;
    if (!source->read)
        ledger_log(ledger, (struct event){ .name = "source.carry",
                                           .gatekeeper = scope->gatekeeper,
                                           .url = scope->resource->url,
                                           .account_of = scope->user_name });
    source->read = true;
    source->overflowed |= reading->overflowed;
    sources_track(ledger, source, reading->strings);
    struct observers observers = ARRAY_COPY(ledger->pool, *ledger_observers(ledger));
    FOR_EACH (observer, observers)
        if (grown && clearance_of(observer, source) &&
            !ARRAY_FIND(reading->passed, user, observer->user))
            observer_dismiss(ledger, observer, clearance_of(observer, source));
    FOR_EACH (check, reading->passed)
        admission_grant(ledger, check, source);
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
        if (!carry_one(ledger, reading, fault))
            return false;
    if (merging)
        settle_prohibition(ledger, load->prohibited);
    return true;
}
