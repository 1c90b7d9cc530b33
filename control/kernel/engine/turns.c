#include "kernel/engine/turns.h"

struct binding *action_binding(struct ledger *ledger, const struct action *action)
{
    return ARRAY_FIND(*ledger_bindings(ledger), id, action->binding_id);
}

bool binding_is_lent(const struct ledger *ledger, const struct binding *binding)
{
    return !ledger->gadget || !text_equal(binding->scope.user, ledger->gadget->owner);
}

bool action_is_undecided(struct ledger *ledger, const struct action *action)
{
    if (action->state != ACTION_PENDING || action->approved)
        return false;
    const struct binding *binding = action->auto_approvable ? action_binding(ledger, action) : NULL;
    return !binding || !texts_have(&binding->rules, action->kind);
}

bool action_is_stuck(const struct action *action)
{
    return action->state == ACTION_FAILED || action->state == ACTION_UNKNOWN;
}

static struct actions turns_part(struct ledger *ledger, bool waiting)
{
    struct actions part = { 0 };
    struct texts blocked = { 0 };
    FOR_EACH (action, *ledger_open_actions(ledger)) {
        if (action_is_undecided(ledger, action))
            texts_add(ledger->pool, &blocked, action->binding_id);
        /* A rule approves nothing behind an undecided action. */
        bool held = action->state == ACTION_PENDING && !action->approved &&
                    texts_have(&blocked, action->binding_id);
        if ((held || action_is_stuck(action)) == waiting)
            ARRAY_ADD(ledger->pool, part, action);
    }
    return part;
}

struct actions turns_waiting(struct ledger *ledger)
{
    return turns_part(ledger, true);
}

struct actions turns_under_way(struct ledger *ledger)
{
    return turns_part(ledger, false);
}

/* What is under way comes first, so that a binding has one attempt at a time on all nodes. */
static int urgency(const struct action *action)
{
    return action->claim ? 2 : action->reverting;
}

struct actions turns_runnable(struct ledger *ledger)
{
    struct actions firsts = { 0 }, runnable = { 0 };
    FOR_EACH (action, *ledger_open_actions(ledger)) {
        const struct action *first = ARRAY_FIND(firsts, binding_id, action->binding_id);
        bool stuck_revert = action->reverting && action->state == ACTION_UNKNOWN;
        if (stuck_revert || (first && urgency(action) <= urgency(first)))
            continue;
        ARRAY_REMOVE(firsts, first);
        ARRAY_ADD(ledger->pool, firsts, action);
    }
    FOR_EACH (action, firsts)
        if (!action_is_stuck(action) && !action_is_undecided(ledger, action))
            ARRAY_ADD(ledger->pool, runnable, action);
    return runnable;
}

struct texts turns_audiences(struct ledger *ledger)
{
    struct pool *pool = ledger->pool;
    struct texts audiences = { 0 };
    if (turns_runnable(ledger).count && !(ledger->gadget && ledger->gadget->paused))
        texts_add(pool, &audiences, AUDIENCE_WORK);
    FOR_EACH (action, *ledger_open_actions(ledger))
        texts_add(pool, &audiences, action->user);
    FOR_EACH (binding, *ledger_bindings(ledger))
        if (binding->rules.count || binding_is_lent(ledger, binding))
            texts_add(pool, &audiences,
                      pool_printf(pool, AUDIENCE_RULES "%s", binding->scope.user));
    return audiences;
}
