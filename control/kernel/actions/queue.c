#include "kernel/actions/queue.h"

#include <inttypes.h>

#include "kernel/actions/action.h"
#include "kernel/actions/kinds.h"

static bool has_room(struct ledger *ledger, int64_t size, struct fault *fault)
{
    FOR_EACH (action, *ledger_open_actions(ledger))
        size += action->size;
    if (ledger_open_actions(ledger)->count >= OPEN_ACTIONS_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "The gadget has reached its limit of %d open actions. Some must be approved "
                      "or rejected first.",
                      OPEN_ACTIONS_MAX);
    if (size > OPEN_BYTES_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "The gadget's open actions would pass their limit of %d MiB. Some must be "
                      "approved or rejected first.",
                      OPEN_BYTES_MAX >> 20);
    return true;
}

static bool may_depend(struct ledger *ledger, const struct ids *ids, const char *binding_id,
                       struct fault *fault)
{
    for (size_t i = 0; i < ids->count; i++) {
        const struct action *other = ledger_action(ledger, ids->at[i]);
        if (!other || !text_equal(other->binding_id, binding_id))
            return REFUSE(fault, FAULT_NOT_FOUND,
                          "This binding has no action %" PRId64 " to build on.", ids->at[i]);
        if (other->state == ACTION_REJECTED || other->state == ACTION_REVERTED || other->reverting)
            return REFUSE(fault, FAULT_INVALID, "Action %" PRId64 ", which this builds on, was %s.",
                          other->id, other->state == ACTION_REJECTED ? "rejected" : "reverted");
    }
    return true;
}

static size_t backlog_of(struct ledger *ledger, const char *binding_id)
{
    size_t backlog = 0;
    FOR_EACH (action, *ledger_open_actions(ledger)) {
        if (!text_equal(action->binding_id, binding_id) || action->reverting)
            continue;
        if (action->state != ACTION_PENDING || action_is_undecided(ledger, action))
            return 0;
        backlog++;
    }
    return backlog;
}

bool queue_submit(struct ledger *ledger, struct submission *submission, struct fault *fault)
{
    const struct binding *binding = submission->binding;
    if (!ARRAY_FIND(*ledger_bindings(ledger), id, binding->id))
        return REFUSE(fault, FAULT_NOT_FOUND, "The binding %s has been removed.", binding->name);
    if (!may_depend(ledger, &submission->action.depends_on, binding->id, fault) ||
        !has_room(ledger, submission->action.size, fault))
        return false;
    struct action *action = pool_copy(ledger->pool, &submission->action, sizeof *action);
    action->record = (struct record){ .pool = ledger->pool, .type = &action_type };
    action->id = submission->id = ++ledger->last_id;
    action->state = ACTION_PENDING;
    action->created = ledger->now;
    action->binding = binding->name;
    action->binding_id = binding->id;
    action->gatekeeper = binding->scope.gatekeeper;
    action->user = binding->scope.user;
    action->user_name = binding->scope.user_name;
    if (kinds_are_requests(&binding->scope)) {
        action->kind = kind_of_plan(ledger->pool, &binding->scope, &action->proposal->requests);
        action->auto_approvable = action->kind != NULL;
    }
    action->parts_set = 1U << PART_PROPOSAL | 1U << PART_DATA;
    ARRAY_ADD(ledger->pool, ledger->tables.open, action);
    action_log(ledger, action, "action.submit")->caused_by = action->caused_by;
    submission->backlog = backlog_of(ledger, binding->id);
    return true;
}

struct action *queue_claim(struct ledger *ledger, const char *binding_id, struct claim *claim,
                           const char *stale)
{
    struct actions runnable = turns_runnable(ledger);
    struct action *action = ARRAY_FIND(runnable, binding_id, binding_id);
    const struct claim *held = action ? action->claim : NULL;
    if (!action ||
        (held && !text_equal(held->node, claim->node) && !text_equal(held->token, stale)))
        return action;
    if (action->state == ACTION_PENDING && !action->approved) {
        action->approved = true;
        action->approved_by =
            RECORD_NEW(ledger->pool, decider, .user = action->user_name, .rule = action->kind);
        action_log(ledger, action, "action.approve")->rule = action->kind;
    }
    action->claim = claim;
    return action;
}

static struct action *find_claimed(struct ledger *ledger, struct holder holder, struct fault *fault)
{
    struct action *action = ledger_action(ledger, holder.id);
    if (action && action->claim && text_equal(action->claim->token, holder.token))
        return action;
    fault_set(fault, FAULT_DENIED, "Another node has taken over the action.");
    return NULL;
}

bool queue_journal(struct ledger *ledger, struct holder holder, struct journal *journal,
                   struct sent *sending, bool keeps_serial, struct fault *fault)
{
    struct action *action = find_claimed(ledger, holder, fault);
    if (!action)
        return false;
    if (sending && !action_binding(ledger, action))
        return REFUSE(fault, FAULT_NOT_FOUND, "The binding has been removed.");
    if (sending && !keeps_serial)
        sending->serial = ++ledger->last_serial;
    action->sent = true;
    action->retried = false;
    action_set_part(action, PART_JOURNAL, &journal->record);
    return true;
}

static void finish_well(struct ledger *ledger, struct action *action, const struct ending *ending)
{
    action->sent = false;
    action->error = NULL;
    action->revertible = ending->revertible && !action->reverting;
    action->message = ending->message ? ending->message : action->message;
    action_set_part(action, PART_JOURNAL, NULL);
    if (action->reverting) {
        action_close(ledger, action, ACTION_REVERTED, "action.reverted");
        return;
    }
    action->size += ending->size;
    action_set_part(action, PART_OUTCOME, &ending->outcome->record);
    action_close(ledger, action, ACTION_APPLIED, "action.applied");
}

static struct event *finish_badly(struct ledger *ledger, struct action *action,
                                  const struct ending *ending)
{
    bool unbound = !action_binding(ledger, action);
    /* With no binding there is no retry, and "rejected" would hide what did go out. */
    bool unsure = ending->unsure || (unbound && ending->wrote);
    action->error = ending->error;
    action->status = ending->status;
    if (!unsure && action->reverting)
        return action_close(ledger, action, ACTION_APPLIED, "action.failed");
    if (!unsure && unbound) {
        action_set_part(action, PART_JOURNAL, NULL);
        return action_close(ledger, action, ACTION_REJECTED, "action.failed");
    }
    action->claim = NULL;
    action->approved = action->retried = false;
    action->state = unsure ? ACTION_UNKNOWN : ACTION_FAILED;
    return action_log(ledger, action, unsure ? "action.unknown" : "action.failed");
}

bool queue_finish(struct ledger *ledger, struct holder holder, const struct ending *ending,
                  struct fault *fault)
{
    struct action *action = find_claimed(ledger, holder, fault);
    if (action && ending->error)
        finish_badly(ledger, action, ending)->error = ending->error;
    else if (action)
        finish_well(ledger, action, ending);
    return action != NULL;
}
