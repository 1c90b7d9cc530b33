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
    struct source *source = sources_find(ledger, &binding->scope);
    if (!source && !(source = sources_add(ledger, binding->id, &binding->scope, fault)))
        return NULL;
    binding->source = source->id;
    source->rebound = source->given;
    ledger->aftermath.troubled |= !text_equal(source->scope.user, ledger->gadget->owner);
    source_narrow(ledger, source);
    return binding;
}

/* The first code of a gadget that an agent has just made may hold what the agent had read. */
void source_mark(struct ledger *ledger, struct source *source)
{
    source->read = true;
    source->code_version = ledger->gadget->unmerged ? 0 : ledger->gadget->version;
}

/* Observers' clearances for a source that is forgotten go at their next verification. */
void sources_forget_if_idle(struct ledger *ledger, struct source *source)
{
    if (!source || ARRAY_FIND(*ledger_bindings(ledger), source, source->id))
        return;
    source->rebound = false;
    if (source->read)
        return;
    ARRAY_REMOVE(*ledger_sources(ledger), source);
    ledger->aftermath.troubled |= ledger->gadget->source_users.count > 1;
    sources_sum_up(ledger);
}

struct binding *sources_unbind(struct ledger *ledger, const char *name, struct fault *fault)
{
    struct binding *binding = queue_unbind(ledger, name, fault);
    if (binding)
        sources_forget_if_idle(ledger, ledger_source(ledger, binding->source));
    return binding;
}
