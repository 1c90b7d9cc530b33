#include "kernel/observers/leaving.h"

#include "kernel/core/users.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/openings.h"

/* The operator is in nobody's graph. */
static bool has_left(const struct departure *departure, const char *user, const char *name)
{
    if (!departure->all_others)
        return texts_have(&departure->users, user);
    return !texts_have(&departure->users, user) && !text_equal(name, USER_OPERATOR);
}

static void evict(struct ledger *ledger, struct observer *observer)
{
    while (observer->clearances.count)
        observer_dismiss(ledger, observer, observer->clearances.at[0]);
    ARRAY_REMOVE(*ledger_observers(ledger), observer);
    observer_log(ledger, "observer.remove", observer, NULL);
}

void observers_remove(struct ledger *ledger, const struct departure *departure)
{
    struct pool *pool = ledger->pool;
    struct observers observers = ARRAY_COPY(pool, *ledger_observers(ledger));
    FOR_EACH (observer, observers) {
        if (!has_left(departure, observer->user, observer->name))
            continue;
        ARRAY_ADD(pool, ledger->aftermath.evicted, observer->user);
        evict(ledger, observer);
    }
    if (!departure->removed)
        return;
    struct bindings bindings = ARRAY_COPY(pool, *ledger_bindings(ledger));
    FOR_EACH (binding, bindings)
        if (has_left(departure, binding->scope.user, binding->scope.user_name))
            ARRAY_ADD(pool, ledger->aftermath.unbound,
                      sources_unbind(ledger, binding->name, &(struct fault){ 0 }));
    /* So that sharing the gadget with their user again does not bring them back. */
    struct introductions agents = ARRAY_COPY(pool, ledger->gadget->agents);
    FOR_EACH (agent, agents)
        if (has_left(departure, agent->user, agent->user_name))
            ARRAY_REMOVE(ledger->gadget->agents, agent);
}

/* Whoever is dropped is verified again, and may pass by themselves. */
static void rename_at(struct ledger *ledger, const struct source *source,
                      const struct renaming *change)
{
    struct observers observers = ARRAY_COPY(ledger->pool, *ledger_observers(ledger));
    FOR_EACH (observer, observers) {
        struct clearance *clearance = clearance_of(observer, source);
        bool rests_on_it =
            clearance && (clearance->vouched || scope_policy(&source->scope) == OBSERVERS_NAMED);
        if (clearance && clearance->admitted && scope_is_vouchable(&source->scope) &&
            texts_have(&change->added, observer->name))
            clearance_vouch(clearance, source);
        else if (!rests_on_it || !texts_have(&change->dropped, observer->name))
            continue;
        else if (!clearance->admitted)
            observer_dismiss(ledger, observer, clearance);

        else
            observer_shut_out(ledger, observer, clearance);
    }
    ledger->aftermath.troubled = true;
}

void observers_rename(struct ledger *ledger, const struct renaming *change)
{
    const struct scope *scope = change->scope;
    FOR_EACH (source, *ledger_sources(ledger))
        if (text_equal(source->scope.user, scope->user) &&
            text_equal(source->scope.gatekeeper, scope->gatekeeper) &&
            text_equal(source->scope.resource->url, scope->resource->url))
            rename_at(ledger, source, change);
}

bool sources_clear(struct ledger *ledger, struct fault *fault)
{
    if (!openings_are_known(ledger->gadget, NULL))
        return REFUSE(
            fault, FAULT_UNAVAILABLE,
            "The agent still has a gadget open. Try again: in two minutes, if the node that "
            "served it has stopped.");
    while (ledger_observers(ledger)->count)
        evict(ledger, ledger_observers(ledger)->at[0]);
    struct sources sources = ARRAY_COPY(ledger->pool, *ledger_sources(ledger));
    FOR_EACH (source, sources) {
        tracked_clear(ledger, source);
        source->read = false;
        sources_forget_if_idle(ledger, source);
    }
    ledger->gadget->sharing_prohibited = false;
    sources_sum_up(ledger);
    ledger_log(ledger, (struct event){ .name = "agent.clear" });
    return true;
}
