#include "kernel/observers/sources.h"

#include "kernel/actions/queue.h"

void sources_sum_up(struct ledger *ledger)
{
    struct gadget *gadget = ledger->gadget;
    gadget->source_users = (struct texts){ 0 };
    FOR_EACH (source, *ledger_sources(ledger))
        texts_add(ledger->pool, &gadget->source_users, source->scope.user);
    gadget->sources_version++;
}

struct source *sources_find(struct ledger *ledger, const struct scope *scope)
{
    FOR_EACH (source, *ledger_sources(ledger))
        if (scope_equal(&source->scope, scope))
            return source;
    return NULL;
}

struct source *sources_add(struct ledger *ledger, const char *id, const struct scope *scope,
                           struct fault *fault)
{
    if (ledger_sources(ledger)->count >= SOURCES_MAX) {
        fault_set(fault, FAULT_LIMIT,
                  "A gadget can have at most %d resources, counting those that it has read through "
                  "bindings since removed.",
                  SOURCES_MAX);
        return NULL;
    }
    struct source *source = RECORD_NEW(ledger->pool, source, .id = id, .scope = *scope);
    ARRAY_ADD(ledger->pool, *ledger_sources(ledger), source);
    sources_sum_up(ledger);
    return source;
}

static bool may_bind(const struct gadget *gadget, const struct binding *binding,
                     struct fault *fault)
{
    if (scope_policy(&binding->scope) == OBSERVERS_NONE &&
        !text_equal(binding->scope.user, gadget->owner))
        return REFUSE(
            fault, FAULT_DENIED,
            "Only the gadget's owner can bind %s, since nobody else may see what it reads.",
            scope_vendor(&binding->scope));
    return !ARRAY_FIND(gadget->gadgets, env_name, binding->name) ||
           REFUSE(fault, FAULT_INVALID,
                  "env.%s is one of the agent's gadgets. Choose another name.", binding->name);
}

struct binding *sources_bind(struct ledger *ledger, struct binding *binding, struct fault *fault)
{
    struct binding *bound =
        may_bind(ledger->gadget, binding, fault) ? queue_bind(ledger, binding, fault) : NULL;
    if (bound != binding)
        return bound;
    const struct source *source = sources_find(ledger, &binding->scope);
    if (!source && !(source = sources_add(ledger, binding->id, &binding->scope, fault)))
        return NULL;
    binding->source = source->id;
    source_narrow(ledger, source);
    return binding;
}

/* Observers' clearances for a source that is forgotten go at their next verification. */
void sources_forget_if_idle(struct ledger *ledger, const struct source *source)
{
    if (!source || source->read || ARRAY_FIND(*ledger_bindings(ledger), source, source->id))
        return;
    ARRAY_REMOVE(*ledger_sources(ledger), source);
    sources_sum_up(ledger);
}

struct binding *sources_unbind(struct ledger *ledger, const char *name, struct fault *fault)
{
    struct binding *binding = queue_unbind(ledger, name, fault);
    if (binding)
        sources_forget_if_idle(ledger, ledger_source(ledger, binding->source));
    return binding;
}

json_t *sources_tracked(struct ledger *ledger, const struct source *source)
{
    const struct tracked *tracked = source ? ledger_tracked(ledger, source->id) : NULL;
    return tracked ? tracked->strings : NULL;
}

json_t *tracked_join(struct pool *pool, json_t *old, const json_t *added)
{
    json_t *all = pool_take(pool, json_array()), *known = json_object(), *text;
    const json_t *lists[] = { old, added };
    size_t i, bytes = 0;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        json_array_foreach (lists[list], i, text) {
            json_object_setn_nocheck(known, json_string_value(text), json_string_length(text),
                                     text);
            if (json_object_size(known) == json_array_size(all))
                continue;
            json_array_append(all, text);
            bytes += json_string_length(text);
        }
    }
    json_decref(known);
    return json_array_size(all) <= TRACKED_MAX && bytes <= TRACKED_BYTES_MAX ? all : NULL;
}

bool sources_track(struct ledger *ledger, struct source *source, const json_t *added)
{
    if (!json_array_size(added) || source->overflowed)
        return true;
    struct tracked *tracked = ledger_tracked(ledger, source->id);
    json_t *all = tracked_join(ledger->pool, sources_tracked(ledger, source), added);
    source->overflowed = !all;
    if (!all)
        ARRAY_REMOVE(ledger->tables.tracked, tracked);
    else if (tracked)
        tracked->strings = all;
    else
        ARRAY_ADD(ledger->pool, ledger->tables.tracked,
                  RECORD_NEW(ledger->pool, tracked, .source = source->id, .strings = all));
    return all != NULL;
}
