#include "kernel/observers/observer.h"

#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/tracked.h"
#include "loop/loop.h"

enum observer_policy scope_policy(const struct scope *scope)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    return gatekeeper ? gatekeeper->observers : OBSERVERS_NONE;
}

bool scope_is_vouchable(const struct scope *scope)
{
    enum observer_policy policy = scope_policy(scope);
    return naming_allowed() && (policy == OBSERVERS_ACCOUNT || policy == OBSERVERS_EACH_READ);
}

bool scope_is_nameable(const struct scope *scope)
{
    return scope_policy(scope) == OBSERVERS_NAMED || scope_is_vouchable(scope);
}

const char *naming_advice(struct pool *pool, const struct scope *scope)
{
    return scope_is_nameable(scope)
               ? pool_printf(pool, " %s can name them as a reader, under Share.", scope->user_name)
               : "";
}

const char *scope_vendor(const struct scope *scope)
{
    return gatekeeper_title(scope->gatekeeper);
}

struct clearance *clearance_of(const struct observer *observer, const struct source *source)
{
    return observer && source ? ARRAY_FIND(observer->clearances, source, source->id) : NULL;
}

bool clearance_has_gap(const struct clearance *clearance)
{
    return clearance->behind || clearance->covered < clearance->followed;
}

bool clearance_is_current(const struct clearance *clearance)
{
    return clearance && clearance->admitted && !clearance->lapsed &&
           (clearance->vouched ? naming_allowed() : !clearance_has_gap(clearance));
}

/* One from far in the future is another node's wrong clock. */
bool clearance_is_fresh(const struct clearance *clearance, int64_t since)
{
    return clearance_is_current(clearance) && clearance->checked >= since &&
           clearance->checked <= clock_now() + (int64_t)kernel.verify_lifetime_ms;
}

int64_t verdicts_since(void)
{
    return clock_now() - (int64_t)kernel.verify_lifetime_ms;
}

bool verdict_is_kept(const struct ledger *ledger, const struct source *source, const char *user)
{
    return source->given && text_equal(user, ledger->gadget->owner);
}

bool source_is_required(const struct ledger *ledger, const struct source *source, const char *user)
{
    return !text_equal(source->scope.user, user) &&
           (source->read || !text_equal(user, ledger->gadget->owner));
}

bool source_is_held(struct ledger *ledger, const struct source *source, int64_t since)
{
    const struct gadget *gadget = ledger->gadget;
    return (!source->read || source->rebound) && !text_equal(source->scope.user, gadget->owner) &&
           !text_equal(gadget->owner_name, USER_OPERATOR) &&
           !clearance_is_fresh(clearance_of(ledger_observer(ledger, gadget->owner), source), since);
}

void clearance_fall_behind(struct clearance *clearance, int64_t count)
{
    if (!clearance_has_gap(clearance) && count > clearance->covered)
        clearance->covered = count;
    clearance->behind = true;
}

void clearance_vouch(struct clearance *clearance, const struct source *source)
{
    clearance->missed |= !clearance->admitted && tracked_is_incomplete(source);
    clearance->vouched = true;
    clearance->checked = clock_now();
    clearance->blocked = 0;
}

void observer_shut_out(struct ledger *ledger, const struct observer *observer,
                       struct clearance *clearance)
{
    const struct source *source = ledger_source(ledger, clearance->source);
    clearance->checked = 1;
    if (!source ||
        (clearance_is_current(clearance) && verdict_is_kept(ledger, source, observer->user)))
        return;
    if (clearance->admitted && source_is_required(ledger, source, observer->user))
        texts_add(ledger->pool, &ledger->aftermath.evicted, observer->user);
    ledger->aftermath.troubled |= !clearance->lapsed;
    clearance->lapsed = true;
}

void observer_announce_leaving(struct ledger *ledger, const struct observer *observer,
                               const struct source *source)
{
    ARRAY_ADD(ledger->pool, ledger->aftermath.dismissed,
              POOL_NEW(ledger->pool, struct dismissal, source, observer->id));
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
        observer_announce_leaving(ledger, observer, source);
    ledger->aftermath.troubled |= clearance->admitted;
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
    struct texts cleared = { 0 }, spared = { 0 };
    ARRAY_ADD(ledger->pool, cleared, source->scope.user);
    if (!source->read)
        ARRAY_ADD(ledger->pool, cleared, ledger->gadget->owner);
    FOR_EACH (observer, *ledger_observers(ledger))
        if (clearance_is_current(clearance_of(observer, source)))
            ARRAY_ADD(ledger->pool, cleared, observer->user);
    FOR_EACH (user, cleared)
        if (!aftermath->narrowed || texts_have(&aftermath->spared, user))
            ARRAY_ADD(ledger->pool, spared, user);
    aftermath->narrowed = true;
    aftermath->spared = spared;
}
