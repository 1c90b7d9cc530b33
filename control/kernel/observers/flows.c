#include "kernel/observers/flows.h"

#include "kernel/core/users.h"
#include "kernel/sharing/openings.h"

#define LOCKED "This gadget has read data that must not be shared, so it can no longer "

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
    if (inflow->carried)
        return (struct wanted){ .tables = WANT_OBSERVED | WANT_TRACKED };
    return (struct wanted){ .tables = WANT_OBSERVED,
                            .tracked = inflow->observation ? inflow->binding->source : NULL };
}

static struct source *source_of(struct ledger *ledger, const struct inflow *inflow,
                                struct fault *fault)
{
    const struct binding *binding = inflow->binding;
    struct source *source = inflow->carried ? sources_find(ledger, &binding->scope)
                                            : ledger_source(ledger, binding->source);
    if (source && (inflow->carried || ARRAY_FIND(*ledger_bindings(ledger), id, binding->id)))
        return source;
    fault_set(fault, FAULT_NOT_FOUND, "The binding %s has been removed.", binding->name);
    return NULL;
}

static bool is_followed(const struct ledger *ledger, const struct inflow *inflow,
                        struct fault *fault)
{
    return openings_are_known(ledger->gadget, inflow->openings) ||
           REFUSE_AS(fault, &fault_overtaken);
}

/* The binding may have been made through another node, which could not end the sessions here. */
static void mark(struct ledger *ledger, struct source *source)
{
    if (!source->read)
        source_narrow(ledger, source);
    source->read = true;
}

static bool decide_mark(struct ledger *ledger, const struct inflow *inflow, struct fault *fault)
{
    struct source *source = source_of(ledger, inflow, fault);
    if (!source || (!source->read && !is_followed(ledger, inflow, fault)))
        return false;
    mark(ledger, source);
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

/*
 * Adds to `barred` the source's observers who must not see this. False if the gatekeeper should
 * have considered one, and did not.
 */
static bool sort_observers(struct ledger *ledger, const struct source *source,
                           const struct inflow *inflow, struct observers *barred)
{
    const struct observation *observation = inflow->observation;
    struct index *excluded = index_of(ledger->pool, observation->excluded);
    struct index *checked = index_of(ledger->pool, observation->checked);
    bool must_check = observation->checked || scope_policy(&source->scope) == OBSERVERS_EACH_READ,
         complete = true;
    FOR_EACH (observer, *ledger_observers(ledger)) {
        if (!clearance_of(observer, source))
            continue;
        if (inflow->capped || index_get(excluded, observer->id))
            ARRAY_ADD(ledger->pool, *barred, observer);
        else if (must_check && !index_get(checked, observer->id))
            complete = false;
    }
    return complete;
}

static bool decide_observation(struct ledger *ledger, struct inflow *inflow, struct fault *fault)
{
    struct source *source = source_of(ledger, inflow, fault);
    if (!source || !is_followed(ledger, inflow, fault))
        return false;
    inflow->capped = !sources_track(ledger, source, inflow->observation->track);
    struct observers barred = { 0 };
    bool complete = sort_observers(ledger, source, inflow, &barred);
    FOR_EACH (observer, barred)
        if (clearance_of(observer, source)->admitted)
            ARRAY_ADD(inflow->pool, inflow->blockers, pool_text(inflow->pool, observer->name));
    ledger->discarded = inflow->rehearsal || inflow->blockers.count;
    if (inflow->blockers.count)
        return true;
    if (!complete)
        return REFUSE(fault, FAULT_RETRY, "The read has not been checked for every observer.");
    if (inflow->observation->prohibits_sharing && !prohibit(ledger, source, fault))
        return false;
    mark(ledger, source);
    /* Their verifications start again, and then take this read into account. */
    FOR_EACH (observer, barred)
        observer_dismiss(ledger, observer, clearance_of(observer, source));
    return true;
}

bool inflow_decide(struct ledger *ledger, struct inflow *inflow, struct fault *fault)
{
    inflow->blockers = (struct texts){ 0 };
    if (inflow->submission)
        return decide_submission(ledger, inflow, fault);
    return inflow->observation ? decide_observation(ledger, inflow, fault)
                               : decide_mark(ledger, inflow, fault);
}

bool flows_let_out(struct ledger *ledger, const struct binding *binding, struct fault *fault)
{
    const struct scope *scope = &binding->scope;
    const struct observer *observer = ledger_observer(ledger, scope->user);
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
