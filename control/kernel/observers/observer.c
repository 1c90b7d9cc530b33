#include "kernel/observers/observer.h"

enum observer_policy scope_policy(const struct scope *scope)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    return gatekeeper ? gatekeeper->observers : OBSERVERS_NONE;
}

const char *scope_vendor(const struct scope *scope)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    return gatekeeper ? gatekeeper->title : scope->gatekeeper;
}

struct clearance *clearance_of(const struct observer *observer, const struct source *source)
{
    return observer && source ? ARRAY_FIND(observer->clearances, source, source->id) : NULL;
}

bool clearance_is_current(const struct clearance *clearance)
{
    return clearance && clearance->admitted && !clearance->lapsed;
}

void observer_forget_if_empty(struct ledger *ledger, const struct observer *observer)
{
    if (!observer->clearances.count && !observer->choices.count)
        ARRAY_REMOVE(ledger->tables.observers, observer);
}

void observer_dismiss(struct ledger *ledger, struct observer *observer,
                      const struct clearance *clearance)
{
    const struct source *source = ledger_source(ledger, clearance->source);
    if (source)
        ARRAY_ADD(ledger->pool, ledger->aftermath.dismissed,
                  POOL_NEW(ledger->pool, struct dismissal, source, observer->id));
    ARRAY_REMOVE(observer->clearances, clearance);
    observer_forget_if_empty(ledger, observer);
}

struct event *observer_log(struct ledger *ledger, const char *event,
                           const struct observer *observer, const struct source *source)
{
    return ledger_log(ledger,
                      (struct event){ .name = event,
                                      .target = observer->name,
                                      .gatekeeper = source ? source->scope.gatekeeper : NULL,
                                      .url = source ? source->scope.resource->url : NULL });
}

/* After several sources, only those who are cleared for each are spared. */
void source_narrow(struct ledger *ledger, const struct source *source)
{
    struct aftermath *aftermath = &ledger->aftermath;
    struct texts spared = { 0 };
    if (!aftermath->narrowed || texts_have(&aftermath->spared, source->scope.user))
        ARRAY_ADD(ledger->pool, spared, source->scope.user);
    FOR_EACH (observer, *ledger_observers(ledger))
        if (clearance_is_current(clearance_of(observer, source)) &&
            (!aftermath->narrowed || texts_have(&aftermath->spared, observer->user)))
            ARRAY_ADD(ledger->pool, spared, observer->user);
    aftermath->narrowed = true;
    aftermath->spared = spared;
}
