/* The changes of queue.h that people make. */
#include <inttypes.h>

#include "kernel/actions/action.h"
#include "kernel/actions/kinds.h"
#include "kernel/actions/queue.h"

static bool may_decide(const struct ledger *ledger, const char *user, const char *name,
                       const char *what, struct fault *fault)
{
    return text_equal(user, ledger->user) ||
           REFUSE(fault, FAULT_DENIED, "Only %s, whose account the binding uses, can %s.", name,
                  what);
}

/* Checks that each action exists and is this person's, and begins the outcome. */
static bool begin(struct ledger *ledger, struct decision *decision, struct fault *fault)
{
    struct ids *decided = &decision->decided;
    size_t most = decision->ids.count + ledger_open_actions(ledger)->count;
    *decided = (struct ids){ pool_alloc(ledger->pool, most * sizeof *decided->at), 0 };
    decision->bindings = (struct texts){ 0 };
    for (size_t i = 0; i < decision->ids.count; i++) {
        const struct action *action = ledger_action(ledger, decision->ids.at[i]);
        if (!decision->sees_others && !(action && text_equal(action->user, ledger->user)))
            return REFUSE(fault, FAULT_NOT_FOUND, "You have no action %" PRId64 " in this gadget.",
                          decision->ids.at[i]);
        if (!action)
            return REFUSE(fault, FAULT_NOT_FOUND, "There is no action %" PRId64 ".",
                          decision->ids.at[i]);
        if (!may_decide(ledger, action->user, action->user_name, "decide its actions", fault))
            return false;
        if (!ids_have(decided, action->id))
            decided->at[decided->count++] = action->id;
        texts_add(ledger->pool, &decision->bindings, action->binding_id);
    }
    return true;
}

/* What is not pending has been decided already, perhaps in another tab, and is left alone. */
bool queue_approve(struct ledger *ledger, struct decision *decision, struct fault *fault)
{
    if (!begin(ledger, decision, fault))
        return false;
    struct actions ahead = { 0 };
    FOR_EACH (action, *ledger_open_actions(ledger)) {
        const struct action *blocker = ARRAY_FIND(ahead, binding_id, action->binding_id);
        if (action->state != ACTION_PENDING || action->approved)
            continue;
        if (!ids_have(&decision->decided, action->id)) {
            if (!blocker && action_is_undecided(ledger, action))
                ARRAY_ADD(ledger->pool, ahead, action);
            continue;
        }
        if (blocker)
            return REFUSE(fault, FAULT_INVALID,
                          "Action %" PRId64 " is ahead of action %" PRId64
                          ". Approve or reject it first: %s",
                          blocker->id, action->id, blocker->title);
        action->approved = true;
        action->approved_by = action_decider(ledger, decision->who);
        action_log(ledger, action, "action.approve");
    }
    return true;
}

/* The first of `ids` that `action` builds on, or 0. */
static int64_t builds_on(const struct action *action, const struct ids *ids)
{
    for (size_t i = 0; i < action->depends_on.count; i++)
        if (ids_have(ids, action->depends_on.at[i]))
            return action->depends_on.at[i];
    return 0;
}

/* Giving up a revert leaves the action as it was. */
static struct event *drop(struct ledger *ledger, struct action *action)
{
    if (action->reverting)
        return action_close(ledger, action, ACTION_APPLIED, "action.discard");
    action_set_part(action, PART_JOURNAL, NULL);
    return action_close(ledger, action, ACTION_REJECTED,
                        action->state == ACTION_PENDING ? "action.reject" : "action.discard");
}

/* An action builds only on earlier ones, so one walk finds the dependents of dependents. */
bool queue_reject(struct ledger *ledger, struct decision *decision, struct fault *fault)
{
    if (!begin(ledger, decision, fault))
        return false;
    struct actions open = ARRAY_COPY(ledger->pool, *ledger_open_actions(ledger));
    struct ids gone = { pool_alloc(ledger->pool, open.count * sizeof *gone.at), 0 };
    FOR_EACH (action, open) {
        bool named = ids_have(&decision->decided, action->id);
        int64_t cause = named ? 0 : builds_on(action, &gone);
        if (!named && !cause)
            continue;
        if (action->claim)
            return REFUSE(fault, FAULT_INVALID, "Action %" PRId64 " is already being %s.",
                          action->id, action->reverting ? "reverted" : "applied");
        drop(ledger, action)->because = cause;
        if (action->state == ACTION_REJECTED) {
            action->rejected_by = action_decider(ledger, decision->who);
            gone.at[gone.count++] = action->id;
        }
        if (cause) {
            decision->decided.at[decision->decided.count++] = action->id;
            action->message = pool_printf(
                ledger->pool, "It builds on action %" PRId64 ", which was rejected.", cause);
        }
    }
    return true;
}

static bool is_bound(struct ledger *ledger, const struct action *action, struct fault *fault)
{
    return action_binding(ledger, action) ||
           REFUSE(fault, FAULT_INVALID, "The binding of action %" PRId64 " has been removed.",
                  action->id);
}

bool queue_retry(struct ledger *ledger, struct decision *decision, struct fault *fault)
{
    if (!begin(ledger, decision, fault))
        return false;
    struct action *action = ledger_action(ledger, decision->ids.at[0]);
    if (!action_is_stuck(action))
        return REFUSE(fault, FAULT_INVALID,
                      "Action %" PRId64 " is %s. Only a failed or unknown one can be retried.",
                      action->id, action_state_names[action->state]);
    if (!is_bound(ledger, action, fault))
        return false;
    action->state = action->reverting ? ACTION_APPLIED : ACTION_PENDING;
    action->approved = !action->reverting;
    action->retried = true;
    action->retried_by = action_decider(ledger, decision->who);
    action->error = NULL;
    action_log(ledger, action, "action.retry");
    return true;
}

bool queue_revert(struct ledger *ledger, struct decision *decision, struct fault *fault)
{
    if (!begin(ledger, decision, fault))
        return false;
    struct action *action = ledger_action(ledger, decision->ids.at[0]);
    if (action->state == ACTION_REVERTED || action->reverting)
        return true;
    if (action->state != ACTION_APPLIED)
        return REFUSE(fault, FAULT_INVALID,
                      "Action %" PRId64 " is %s. Only an applied one can be reverted.", action->id,
                      action_state_names[action->state]);
    if (!action->revertible)
        return REFUSE(fault, FAULT_INVALID, "Action %" PRId64 " cannot be reverted at its service.",
                      action->id);
    if (!is_bound(ledger, action, fault))
        return false;
    FOR_EACH (other, *ledger_open_actions(ledger))
        if (!other->reverting && ids_have(&other->depends_on, action->id))
            return REFUSE(fault, FAULT_INVALID,
                          "Action %" PRId64 " builds on action %" PRId64
                          ". Approve or reject it first.",
                          other->id, action->id);
    action->reverting = action->retried = true;
    action->reverted_by = action_decider(ledger, decision->who);
    action->error = NULL;
    ledger_set_open(ledger, action, true);
    action_log(ledger, action, "action.revert");
    return true;
}

/* ---- Bindings ---- */

struct binding *queue_find_binding(struct ledger *ledger, const char *name, bool sees_others,
                                   struct fault *fault)
{
    struct binding *binding = ledger_binding(ledger, name);
    if (binding && (sees_others || text_equal(binding->scope.user, ledger->user)))
        return binding;
    if (sees_others)
        fault_set(fault, FAULT_NOT_FOUND, "There is no binding %s.", name);
    else
        fault_set(fault, FAULT_NOT_FOUND, "You have no binding %s in this gadget.", name);
    return NULL;
}

static struct event *binding_log(struct ledger *ledger, const struct binding *binding,
                                 const char *event)
{
    const struct scope *scope = &binding->scope;
    return ledger_log(ledger, (struct event){ .name = event,
                                              .binding = binding->name,
                                              .gatekeeper = scope->gatekeeper,
                                              .url = scope->resource->url,
                                              .tools = scope->resource->tools });
}

bool queue_set_rule(struct ledger *ledger, struct decision *decision, struct fault *fault)
{
    struct binding *binding =
        queue_find_binding(ledger, decision->binding, decision->sees_others, fault);
    if (!binding || !begin(ledger, decision, fault) ||
        !may_decide(ledger, binding->scope.user, binding->scope.user_name, "set its rules", fault))
        return false;
    /* One that is on can be turned off, whatever its gatekeeper declares by now. */
    const char *kind = decision->kind;
    if (!texts_have(&binding->rules, kind) &&
        !(kind = kind_read(ledger->pool, &binding->scope, kind, fault)))
        return false;
    if (decision->on)
        texts_add(ledger->pool, &decision->bindings, binding->id);
    if (decision->on == texts_have(&binding->rules, kind))
        return true;
    if (decision->on && binding->rules.count >= RULES_MAX && kinds_are_requests(&binding->scope))
        return REFUSE(fault, FAULT_LIMIT,
                      "A binding can have at most %d rules. Turn one of %s's off first.", RULES_MAX,
                      binding->name);
    if (decision->on)
        texts_add(ledger->pool, &binding->rules, kind);
    else
        texts_remove(&binding->rules, kind);
    struct event *event = binding_log(ledger, binding, "rule.set");
    event->action_kind = kind;
    event->on = json_boolean(decision->on);
    return true;
}

struct binding *queue_bind(struct ledger *ledger, struct binding *binding, struct fault *fault)
{
    struct binding *old = ledger_binding(ledger, binding->name);
    struct scope asked = binding->scope;
    asked.service = old ? old->scope.service : NULL; /* its manifest may have changed since */
    if (old && scope_equal(&old->scope, &asked))
        return old;
    if (old) {
        fault_set(fault, FAULT_INVALID, "%s is already bound, to %s. Unbind it first.", old->name,
                  old->scope.resource->url);
        return NULL;
    }
    if (ledger_bindings(ledger)->count >= BINDINGS_MAX) {
        fault_set(fault, FAULT_LIMIT, "A gadget can have at most %d bindings.", BINDINGS_MAX);
        return NULL;
    }
    binding_log(ledger, binding, "binding.add");
    return ARRAY_ADD(ledger->pool, *ledger_bindings(ledger), binding);
}

struct binding *queue_unbind(struct ledger *ledger, const char *name, struct fault *fault)
{
    struct binding *binding = queue_find_binding(ledger, name, true, fault);
    if (!binding)
        return NULL;
    binding_log(ledger, binding, "binding.remove");
    ARRAY_REMOVE(*ledger_bindings(ledger), binding);
    struct actions open = ARRAY_COPY(ledger->pool, *ledger_open_actions(ledger));
    FOR_EACH (action, open) {
        /* One that is under way can send no more, and its attempt records what came of it. */
        if (!text_equal(action->binding_id, binding->id) || action->claim)
            continue;
        drop(ledger, action);
        action->message = "Its binding was removed.";
    }
    return binding;
}
