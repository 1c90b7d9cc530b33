/* The lists with which a gatekeeper checks its reads for observers. */
#include "kernel/host/gate.h"
#include "kernel/host/host.h"
#include "kernel/observers/flows.h"
#include "kernel/observers/joined.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/sources.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/openings.h"
#include "store/gadgets/ledger.h"

enum { VERIFIERS_KEPT = 8192 };

/* Lists that are in use at once differ, so their verifiers add up until there are too many. */
static json_t *list_begin(struct host *host)
{
    if (host->listed && host->verifiers.count < VERIFIERS_KEPT)
        return json_array();
    pool_unref(host->listed);
    host->listed = pool_new();
    host->verifiers = (struct verifiers){ 0 };
    return json_array();
}

static void list_add(json_t *list, struct call *call, struct ledger *ledger,
                     const struct source *source)
{
    struct host *host = call->self;
    struct pool *pool = host->listed;
    const json_t *track = call->argv[0];
    if (!source)
        return;
    bool repeated = json_array_size(track) && tracked_has(ledger, source, track);
    FOR_EACH (observer, *ledger_observers(ledger)) {
        const struct clearance *clearance = clearance_of(observer, source);
        if (!read_concerns(clearance, track, repeated))
            continue;
        if (!ARRAY_FIND(host->verifiers, ticket, clearance->ticket))
            ARRAY_ADD(pool, host->verifiers,
                      POOL_NEW(pool, struct verifier, pool_text(pool, clearance->ticket),
                               pool_text(pool, observer->user),
                               .gadget = pool_text(pool, ledger->gadget->id),
                               .source = pool_text(pool, source->id)));
        json_array_append_new(
            list, json_pack("{ssss}", "id", observer->id, "verifier", clearance->ticket));
    }
}

/* What is read here reaches all that are joined, so the observers of each have their say. */
static void observers_got_joined(void *arg, const struct fault *fault, struct joined *joined)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    json_t *list = list_begin(call->self);
    FOR_EACH (ledger, joined->members)
        list_add(list, call, ledger, sources_find(ledger, &host_binding(call)->scope));
    call_return(call, list);
}

static ledger_cb observers_got_ledger;

static void observers_glance(struct call *call, unsigned tables)
{
    const struct binding *binding = host_binding(call);
    struct wanted wanted = { .tables = tables };
    if (call->argv[0])
        tracked_want(call->pool, &wanted, binding->source, call->argv[0]);
    ledger_glance(binding->gadget, wanted, observers_got_ledger, call);
}

static void observers_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    if (call->ledger && !openings_are_known(ledger->gadget, NULL)) {
        joined_load_for(host_binding(call), call->argv[0], observers_got_joined, call);
        return;
    }
    const struct source *source = ledger_source(ledger, host_binding(call)->source);
    bool has_all = ledger->wanted.tables & WANT_OBSERVERS;
    if (!has_all && source && !tracked_has(ledger, source, call->argv[0])) {
        observers_glance(call, WANT_OBSERVED);
        return;
    }
    json_t *list = list_begin(call->self);
    if (has_all)
        list_add(list, call, ledger, source);
    call_return(call, list);
}

/* A read that has been made before concerns nobody, so a crowd is not read until it is needed. */
static void observers_load(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    bool may_repeat =
        call->ledger && call->ledger->gadget->shared && json_array_size(call->argv[0]);
    if (!call_failed(call, fault))
        observers_glance(call, may_repeat ? WANT_SOURCES : WANT_OBSERVED);
}

/*
 * An actor that is only describing a resource has no source yet. The first read of one that is not
 * the owner's makes her an observer, so that is seen to before the list is made.
 */
void host_list_observers(struct call *call, json_t *const argv[])
{
    const struct binding *binding = host_binding(call);
    if (!binding->source)
        call_return(call, json_array());
    else if (call->ledger && !text_equal(call->ledger->gadget->owner, binding->scope.user))
        gate_read(call->ledger, binding, observers_load, call);
    else
        observers_load(call, NULL, NULL);
}

static void tracked_got_ledger(void *call, const struct fault *fault, struct ledger *ledger)
{
    if (call_failed(call, fault))
        return;
    const struct source *source = ledger_source(ledger, host_binding(call)->source);
    if (source && tracked_is_incomplete(source))
        call_finish(call, FAULT(FAULT_LIMIT, "More has been read than can be tracked."), NULL);
    else
        call_finish(call, NULL, tracked_all(ledger, source));
}

void host_list_tracked(struct call *call, json_t *const argv[])
{
    const struct host *host = call->self;
    const struct binding *binding = host->binding;
    struct wanted wanted = { .tables = WANT_SOURCES };
    if (host->inquiry) {
        call_finish(call, NULL, host->inquiry->tracked);
    } else if (binding->source) {
        tracked_want(call->pool, &wanted, binding->source, NULL);
        ledger_glance(binding->gadget, wanted, tracked_got_ledger, call);
    } else {
        call_return(call, json_array());
    }
}
