/* Whose turn it is, and the changes that gatekeepers and attempts make. */
#include <stdio.h>

#include "kernel/actions/head.h"

json_t *queue_waiting(const struct ledger *ledger)
{
    json_t *waiting = json_array(), *blocked = json_object(), *head;
    size_t i;
    json_array_foreach (ledger->open, i, head) {
        const char *binding = record_string(head, "bindingId");
        if (head_is_undecided(ledger, head))
            json_object_set_new(blocked, binding, json_true());
        /* A rule approves nothing behind an undecided action. */
        bool held = head_is(head, "pending") && !head_has(head, "approved") &&
                    json_object_get(blocked, binding);
        if (held || head_is(head, "failed") || head_is(head, "unknown"))
            json_array_append(waiting, head);
    }
    json_decref(blocked);
    return waiting;
}

/* What is under way comes first, so that a binding has one attempt at a time on all nodes. */
static int urgency(const json_t *head)
{
    return head_has(head, "claim") ? 2 : head_has(head, "reverting");
}

json_t *queue_runnable(const struct ledger *ledger)
{
    json_t *next = json_object(), *head;
    size_t i;
    json_array_foreach (ledger->open, i, head) {
        const char *binding = record_string(head, "bindingId");
        const json_t *first = json_object_get(next, binding);
        bool stuck_revert = head_has(head, "reverting") && head_is(head, "unknown");
        if (!stuck_revert && (!first || urgency(head) > urgency(first)))
            json_object_set(next, binding, head);
    }
    const char *binding;
    void *spare;
    json_object_foreach_safe(next, spare, binding, head)
    {
        if (head_is(head, "failed") || head_is(head, "unknown") || head_is_undecided(ledger, head))
            json_object_del(next, binding);
    }
    return next;
}

json_t *queue_audiences(const struct ledger *ledger)
{
    json_t *audiences = json_object(), *runnable = queue_runnable(ledger);
    json_t *waiting = queue_waiting(ledger), *head;
    if (json_object_size(runnable))
        json_object_set_new(audiences, AUDIENCE_WORK, json_true());
    size_t i;
    json_array_foreach (waiting, i, head)
        json_object_set_new(audiences, record_string(head, "user"), json_true());
    const char *name;
    json_t *binding;
    json_object_foreach (ledger->bindings, name, binding) {
        char audience[sizeof AUDIENCE_RULES + ID_SIZE];
        snprintf(audience, sizeof audience, AUDIENCE_RULES "%s", record_string(binding, "user"));
        if (json_object_size(json_object_get(binding, "rules")))
            json_object_set_new(audiences, audience, json_true());
    }
    json_decref(runnable);
    json_decref(waiting);
    return audiences;
}

static bool has_room(const struct ledger *ledger, int64_t size, struct fault *fault)
{
    for (size_t i = 0; i < json_array_size(ledger->open); i++)
        size += record_integer(json_array_get(ledger->open, i), "size");
    if (json_array_size(ledger->open) >= OPEN_ACTIONS_MAX)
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

static bool may_depend(const struct ledger *ledger, const json_t *ids, const char *binding_id,
                       struct fault *fault)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        long long id = json_integer_value(json_array_get(ids, i));
        const json_t *other = queue_find(ledger, id);
        if (!other || !head_belongs(other, binding_id))
            return REFUSE(fault, FAULT_NOT_FOUND, "This binding has no action %lld to build on.",
                          id);
        if (head_is(other, "rejected") || head_is(other, "reverted") ||
            head_has(other, "reverting"))
            return REFUSE(fault, FAULT_INVALID, "Action %lld, which this builds on, was %s.", id,
                          head_is(other, "rejected") ? "rejected" : "reverted");
    }
    return true;
}

json_t *queue_submit(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const json_t *binding = json_object_get(input, "binding");
    const char *name = record_string(binding, "name"), *id = record_string(binding, "id");
    json_t *given = json_object_get(input, "head"), *ids = json_object_get(input, "ids");
    if (strcmp(record_string(json_object_get(ledger->bindings, name), "id"), id) != 0)
        return REFUSE(fault, FAULT_NOT_FOUND, "The binding %s has been removed.", name);
    if (!may_depend(ledger, ids, id, fault) ||
        !has_room(ledger, record_integer(given, "size"), fault))
        return NULL;

    json_t *head = json_pack("{sIsssOsssssssssssO*}", "id", (json_int_t)++ledger->last_id, "state",
                             "pending", "created", json_object_get(input, "now"), "binding", name,
                             "bindingId", id, "gatekeeper", record_string(binding, "gatekeeper"),
                             "user", record_string(binding, "user"), "userName",
                             record_string(binding, "userName"), "dependsOn", ids);
    json_object_update_missing(head, given);
    json_array_append_new(ledger->open, head);
    head_record(ledger, head, "action.submit");
    head_put_part(ledger, head, PART_PLAN, json_object_get(input, "plan"));
    head_put_part(ledger, head, PART_DATA, json_object_get(input, "data"));

    /* How many will run with no one's help, if this is the last of them. */
    int backlog = 0;
    for (size_t i = 0; i < json_array_size(ledger->open) && backlog >= 0; i++) {
        const json_t *other = json_array_get(ledger->open, i);
        if (head_belongs(other, id) && !head_has(other, "reverting"))
            backlog =
                head_is(other, "pending") && !head_is_undecided(ledger, other) ? backlog + 1 : -1;
    }
    return json_pack("{sIsi}", "id", head_id(head), "backlog", backlog < 0 ? 0 : backlog);
}

json_t *queue_claim(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *runnable = queue_runnable(ledger), *claim = json_object_get(input, "claim");
    json_t *head = json_object_get(runnable, record_string(input, "bindingId"));
    json_decref(runnable);
    if (!head)
        return json_object();
    json_t *held = json_object_get(head, "claim");
    if (held && !json_equal(json_object_get(held, "node"), json_object_get(claim, "node")) &&
        !json_equal(json_object_get(held, "token"), json_object_get(input, "stale")))
        return json_pack("{sO}", "busy", held);

    if (head_is(head, "pending") && !head_has(head, "approved")) {
        json_object_set_new(head, "approved", json_true());
        json_object_set(head_record(ledger, head, "action.approve"), "rule",
                        json_object_get(head, "actionKind"));
    }
    json_object_set(head, "claim", claim);
    head_touch(ledger, head);
    return json_pack("{sosO?}", "action", json_copy(head), "binding", head_binding(ledger, head));
}

static json_t *find_claimed(const struct ledger *ledger, const json_t *input, struct fault *fault)
{
    json_t *head = queue_find(ledger, record_integer(input, "id"));
    const json_t *token = json_object_get(json_object_get(head, "claim"), "token");
    if (!json_equal(token, json_object_get(input, "token")))
        return REFUSE(fault, FAULT_DENIED, "Another node has taken over the action.");
    return head;
}

json_t *queue_journal(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *head = find_claimed(ledger, input, fault), *journal = json_object_get(input, "journal");
    if (!head)
        return NULL;
    json_t *entry = NULL;
    if (head_has(input, "entry")) {
        if (!head_binding(ledger, head))
            return REFUSE(fault, FAULT_NOT_FOUND, "The binding has been removed.");
        entry = json_array_get(journal, (size_t)record_integer(input, "entry"));
        if (!head_has(input, "resend"))
            json_object_set_new(entry, "serial", json_integer(++ledger->last_serial));
    }
    json_object_set_new(head, "sent", json_true());
    json_object_del(head, "retried");
    head_touch(ledger, head);
    json_t *part = json_pack("{sO}", "journal", journal);
    head_put_part(ledger, head, PART_JOURNAL, part);
    json_decref(part);
    return json_integer(record_integer(entry, "serial"));
}

static void finish_well(struct ledger *ledger, json_t *head, const json_t *input)
{
    json_t *outcome = json_object_get(input, "outcome");
    json_object_del(head, "sent");
    json_object_del(head, "error");
    json_object_del(head, "revertible");
    json_object_set(head, "message", json_object_get(input, "message"));
    head_put_part(ledger, head, PART_JOURNAL, NULL);
    if (head_has(head, "reverting")) {
        head_close(ledger, head, "reverted", "action.reverted", input);
        return;
    }
    if (head_has(outcome, "revertRequests"))
        json_object_set_new(head, "revertible", json_true());
    json_object_set_new(head, "size",
                        json_integer(record_integer(head, "size") + record_integer(input, "size")));
    head_put_part(ledger, head, PART_OUTCOME, outcome);
    head_close(ledger, head, "applied", "action.applied", input);
}

static json_t *finish_badly(struct ledger *ledger, json_t *head, const json_t *input)
{
    bool unbound = !head_binding(ledger, head);
    /* With no binding there is no retry, and "rejected" would hide what did go out. */
    bool unsure = json_is_true(json_object_get(input, "unsure")) ||
                  (unbound && json_is_true(json_object_get(input, "wrote")));
    if (!unsure && head_has(head, "reverting"))
        return head_close(ledger, head, "applied", "action.failed", input);
    if (!unsure && unbound) {
        head_put_part(ledger, head, PART_JOURNAL, NULL);
        return head_close(ledger, head, "rejected", "action.failed", input);
    }
    json_object_del(head, "claim");
    json_object_del(head, "approved");
    json_object_del(head, "retried");
    json_object_set_new(head, "state", json_string(unsure ? "unknown" : "failed"));
    return head_record(ledger, head, unsure ? "action.unknown" : "action.failed");
}

json_t *queue_finish(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *head = find_claimed(ledger, input, fault), *error = json_object_get(input, "error");
    if (!head)
        return NULL;
    if (error) {
        json_object_set(head, "error", error);
        json_object_set(finish_badly(ledger, head, input), "error", error);
    } else {
        finish_well(ledger, head, input);
    }
    return json_null();
}
