#include "kernel/observers/flows.h"

#include "kernel/core/users.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/openings.h"

#define LOCKED "This gadget has read data that must not be shared, so it can no longer "

enum { NOTE_PAUSE_MS = 60 * 1000 };

const struct fault fault_overtaken = {
    .code = FAULT_UNAVAILABLE,
    .cause = CAUSE_OVERTAKEN,
    .message = "The gadgets that agents have open kept changing. Try again."
};

struct wanted inflow_wants(const struct inflow *inflow)
{
    if (inflow->submission)
        return (struct wanted){ .tables = inflow->marked ? 0 : WANT_OBSERVED,
                                .actions = inflow->submission->action.depends_on };
    if (inflow->carried && !inflow->source)
        return (struct wanted){ .tables = WANT_OBSERVED | WANT_TRACKED };
    struct wanted wanted = { .tables = inflow->repeat ? WANT_SOURCES : WANT_OBSERVED };
    if (inflow->observation && inflow->observation->track)
        tracked_want(inflow->pool, &wanted,
                     inflow->carried ? inflow->source : inflow->binding->source,
                     inflow->observation->track);
    return wanted;
}

static struct source *source_of(struct ledger *ledger, const struct inflow *inflow,
                                struct fault *fault)
{
    const struct binding *binding = inflow->binding;
    struct source *source = inflow->carried ? sources_find(ledger, &binding->scope)
                                            : ledger_source(ledger, binding->source);
    if (!source || (!inflow->carried && !ARRAY_FIND(*ledger_bindings(ledger), id, binding->id))) {
        fault_set(fault, FAULT_NOT_FOUND, "The binding %s has been removed.", binding->name);
        return NULL;
    }
    if (!source_is_held(ledger, source, inflow->since))
        return source;
    fault_set(fault, FAULT_UNVERIFIED,
              "The binding %s is held until %s, who owns the gadget, is verified with %s",
              binding->name, ledger->gadget->owner_name, scope_vendor(&source->scope))
        ->cause = CAUSE_HELD;
    return NULL;
}

static bool is_followed(const struct ledger *ledger, const struct inflow *inflow,
                        struct fault *fault)
{
    return openings_are_known(ledger->gadget, inflow->openings) ||
           REFUSE_AS(fault, &fault_overtaken);
}

/* The binding may have been made through another node, which could not end the sessions here. */
static void mark(struct ledger *ledger, struct source *source, const struct inflow *inflow)
{
    source->given &= inflow->carried;
    source->rebound &= inflow->carried;
    if (source->read)
        return;
    source_mark(ledger, source);
    source_narrow(ledger, source);
}

static bool decide_mark(struct ledger *ledger, const struct inflow *inflow, struct fault *fault)
{
    struct source *source = source_of(ledger, inflow, fault);
    if (!source || (!source->read && !is_followed(ledger, inflow, fault)))
        return false;
    mark(ledger, source, inflow);
    return true;
}

/* The names of the agents that have the gadget open; NULL if none has. */
static json_t *agents_present(struct ledger *ledger)
{
    struct openings openings = openings_of(ledger->gadget);
    json_t *names = openings.count ? pool_take(ledger->pool, json_array()) : NULL;
    FOR_EACH (opening, openings)
        if (ARRAY_FIND(openings, peer, opening->peer) == opening)
            json_array_append_new(names, json_string(opening->agent_name));
    return names;
}

static bool decide_submission(struct ledger *ledger, const struct inflow *inflow,
                              struct fault *fault)
{
    const struct gadget *gadget = ledger->gadget;
    if (gadget->sharing_prohibited)
        return REFUSE(fault, FAULT_DENIED, LOCKED "submit actions.");
    if (!inflow->marked && !decide_mark(ledger, inflow, fault))
        return false;
    inflow->submission->action.agent = gadget->is_agent ? gadget->title : NULL;
    inflow->submission->action.agents_present = gadget->is_agent ? NULL : agents_present(ledger);
    return queue_submit(ledger, inflow->submission, fault);
}

static bool prohibit(struct ledger *ledger, const struct source *source, struct fault *fault)
{
    struct gadget *gadget = ledger->gadget;
    if (gadget->shared || !text_equal(source->scope.user, gadget->owner))
        return REFUSE(fault, FAULT_DENIED,
                      "The read was blocked: its data must not be shared, and the gadget is.");
    /* A gadget that an agent has just made has the mark already, but not yet for good. */
    if (gadget->unmerged || !gadget->sharing_prohibited)
        ledger_log(ledger, (struct event){ .name = "share.prohibit",
                                           .gatekeeper = source->scope.gatekeeper });
    gadget->unmerged = false;
    gadget->sharing_prohibited = true;
    return true;
}

static struct index *index_of(struct pool *pool, const json_t *ids)
{
    struct index *index = index_new(pool);
    for (size_t i = 0; i < json_array_size(ids); i++)
        index_put(index, json_string_value(json_array_get(ids, i)), ids);
    return index;
}

bool read_concerns(const struct clearance *clearance, const json_t *track, bool repeated)
{
    return clearance &&
           !(json_array_size(track) && (repeated || clearance->behind || clearance->vouched));
}

/* What a read means for the source's observers. */
struct sorting {
    struct observers barred;    /* who must not see it */
    struct observers unchecked; /* nobody knows whether they may */
    bool incomplete;            /* the gatekeeper should have considered one, and did not */
};

static struct sorting sort_observers(struct ledger *ledger, const struct source *source,
                                     struct inflow *inflow, bool repeated)
{
    const struct observation *observation = inflow->observation;
    struct index *excluded = index_of(ledger->pool, observation->excluded);
    struct index *unsure = index_of(ledger->pool, observation->unsure);
    struct index *checked = index_of(ledger->pool, observation->checked);
    bool must_check = observation->checked || scope_policy(&source->scope) == OBSERVERS_EACH_READ;
    struct sorting sorting = { 0 };

    FOR_EACH (observer, *ledger_observers(ledger)) {
        const struct clearance *clearance = clearance_of(observer, source);
        if (!clearance)
            continue;
        bool refused = index_get(excluded, observer->id), doubted = index_get(unsure, observer->id);
        bool concerned = read_concerns(clearance, observation->track, repeated);
        /* Nobody is left to a later check that cannot be made, and the owner to none at all. */
        bool is_owner = clearance->admitted && !ledger->gadget->is_agent &&
                        text_equal(observer->user, ledger->gadget->owner);
        bool barred =
            refused || (doubted && concerned && (is_owner || !json_array_size(observation->track)));

        if (barred && !clearance->vouched) {
            inflow->doubtful = !refused && is_owner && !sorting.barred.count;
            ARRAY_ADD(ledger->pool, sorting.barred, observer);
        } else if (barred || (concerned ? doubted : !repeated)) {
            ARRAY_ADD(ledger->pool, sorting.unchecked, observer);
        } else if (concerned && must_check && !index_get(checked, observer->id)) {
            sorting.incomplete = true;
        }
    }
    return sorting;
}

/* `place` is the read's among those that are tracked; or -1. */
static void pass_over(struct ledger *ledger, const struct source *source,
                      const struct observer *observer, int64_t place)
{
    struct clearance *clearance = clearance_of(observer, source);
    bool was_in = !clearance->vouched && clearance_is_current(clearance);
    clearance->missed |= place < 0;
    clearance_fall_behind(clearance, place);
    if (!was_in)
        return;
    observer_log(ledger, "observer.defer", observer, source)->reason =
        "A read could not be checked for them.";
    observer_shut_out(ledger, observer, clearance);
}

/* All the observers have passed on it, or will before they see more, so none is looked at. */
static bool decide_repeat(struct ledger *ledger, const struct inflow *inflow, struct fault *fault)
{
    const json_t *track = inflow->observation->track;
    struct source *source = ledger_source(ledger, inflow->binding->source);
    if (!source || !source->read || source->rebound || !tracked_has(ledger, source, track))
        return REFUSE_AS(fault, &fault_overtaken);
    if (!source_of(ledger, inflow, fault) || !is_followed(ledger, inflow, fault))
        return false;
    tracked_repeat(ledger, source, track);
    mark(ledger, source, inflow);
    return true;
}

static bool decide_observation(struct ledger *ledger, struct inflow *inflow, struct fault *fault)
{
    const json_t *track = inflow->observation->track;
    struct source *source = source_of(ledger, inflow, fault);
    if (!source || !is_followed(ledger, inflow, fault))
        return false;
    if (inflow->source && !text_equal(inflow->source, source->id))
        return REFUSE_AS(fault, &fault_overtaken);

    bool tracks = json_array_size(track), repeated = tracks && tracked_has(ledger, source, track);
    struct sorting sorting = sort_observers(ledger, source, inflow, repeated);
    FOR_EACH (observer, sorting.barred)
        if (clearance_of(observer, source)->admitted)
            ARRAY_ADD(inflow->pool, inflow->blockers, pool_text(inflow->pool, observer->name));
    ledger->discarded = inflow->rehearsal || inflow->blockers.count;
    if (inflow->blockers.count)
        return true;
    if (sorting.incomplete)
        return REFUSE(fault, FAULT_RETRY, "The read has not been checked for every observer.");
    if (inflow->observation->prohibits_sharing && !prohibit(ledger, source, fault))
        return false;

    int64_t place = tracks ? tracked_count(ledger, source) : -1;
    if (repeated && ledger_observers(ledger)->count)
        tracked_repeat(ledger, source, track);
    else if (!tracked_add(ledger, source, track))
        place = -1;
    FOR_EACH (observer, sorting.unchecked)
        pass_over(ledger, source, observer, place);
    mark(ledger, source, inflow);
    /* Their verifications start again, and then take this read into account. */
    FOR_EACH (observer, sorting.barred)
        observer_dismiss(ledger, observer, clearance_of(observer, source));
    return true;
}

void inflow_note_blockers(struct ledger *ledger, const struct inflow *inflow)
{
    const struct source *source = ledger_source(ledger, inflow->binding->source);
    FOR_EACH (observer, *ledger_observers(ledger)) {
        struct clearance *clearance = clearance_of(observer, source);
        if (!clearance || !texts_have(&inflow->blockers, observer->name) ||
            ledger->now - clearance->blocked < NOTE_PAUSE_MS)
            continue;
        clearance->blocked = ledger->now;
        ledger->aftermath.troubled = true;
    }
}

bool inflow_decide(struct ledger *ledger, struct inflow *inflow, struct fault *fault)
{
    inflow->blockers = (struct texts){ 0 };
    if (inflow->submission)
        return decide_submission(ledger, inflow, fault);
    if (inflow->repeat)
        return decide_repeat(ledger, inflow, fault);
    return inflow->observation ? decide_observation(ledger, inflow, fault)
                               : decide_mark(ledger, inflow, fault);
}

bool flows_let_out(struct ledger *ledger, const struct binding *binding, struct fault *fault)
{
    const struct scope *scope = &binding->scope;
    const struct observer *observer = ledger_observer(ledger, scope->user);
    const struct source *own = ledger_source(ledger, binding->source);
    if (own && own->moving_to)
        return REFUSE(fault, FAULT_UNAVAILABLE,
                      "The binding %s is being moved to a new owner. If that lasts, an admin can "
                      "run the transfer again.",
                      binding->name);
    FOR_EACH (source, *ledger_sources(ledger))
        if (source->read && !text_equal(source->scope.user, scope->user) &&
            !clearance_is_current(clearance_of(observer, source)) &&
            !text_equal(scope->user_name, USER_OPERATOR))
            return REFUSE(
                fault, FAULT_UNVERIFIED,
                "The binding %s is paused until %s opens the gadget and is verified with %s.",
                binding->name, scope->user_name, scope_vendor(&source->scope));
    return true;
}

bool flows_let_read(const struct gadget *gadget, const struct binding *binding, struct fault *fault)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(binding->scope.gatekeeper);
    return !gadget->sharing_prohibited || (gatekeeper && !gatekeeper->reads_carry_data) ||
           REFUSE(fault, FAULT_DENIED, LOCKED "read through %s: a request can carry data.",
                  scope_vendor(&binding->scope));
}
