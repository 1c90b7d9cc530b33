/* The changes of queue.h that people make. */
#include "kernel/actions/head.h"
#include "kernel/manifests/registry.h"

static bool may_decide(const json_t *record, const json_t *input, const char *what,
                       struct fault *fault)
{
    if (json_equal(json_object_get(record, "user"), json_object_get(input, "user")))
        return true;
    return REFUSE(fault, FAULT_DENIED, "Only %s, whose account the binding uses, can %s.",
                  record_string(record, "userName"), what);
}

/* Checks that each of `ids` exists and is this person's, and begins the result. */
static json_t *begin(const struct ledger *ledger, const json_t *input, struct fault *fault)
{
    json_t *ids = json_array(), *bindings = json_object(), *id;
    json_t *result = json_pack("{sososI}", "ids", ids, "bindings", bindings, "upto",
                               (json_int_t)ledger->last_id);
    size_t i;
    json_array_foreach (json_object_get(input, "ids"), i, id) {
        json_t *head = queue_find(ledger, json_integer_value(id));
        if (!head)
            fault_set(fault, FAULT_NOT_FOUND, "There is no action %lld.", json_integer_value(id));
        if (!head || !may_decide(head, input, "decide its actions", fault)) {
            json_decref(result);
            return NULL;
        }
        if (!ids_include(ids, head_id(head)))
            json_array_append(ids, id);
        json_object_set(bindings, record_string(head, "bindingId"),
                        json_object_get(head, "binding"));
    }
    return result;
}

typedef bool decision_fn(struct ledger *ledger, json_t *ids, const json_t *input,
                         struct fault *fault);

static json_t *decide(decision_fn *decision, struct ledger *ledger, const json_t *input,
                      struct fault *fault)
{
    json_t *result = begin(ledger, input, fault);
    if (!result || decision(ledger, json_object_get(result, "ids"), input, fault))
        return result;
    json_decref(result);
    return NULL;
}

/* What is not pending has been decided already, perhaps in another tab, and is left alone. */
static bool approve(struct ledger *ledger, json_t *ids, const json_t *input, struct fault *fault)
{
    json_t *ahead = json_object(), *head;
    bool ok = true;
    for (size_t i = 0; ok && (head = json_array_get(ledger->open, i)); i++) {
        const char *binding = record_string(head, "bindingId");
        const json_t *blocker = json_object_get(ahead, binding);
        if (!head_is(head, "pending") || head_has(head, "approved"))
            continue;
        if (!ids_include(ids, head_id(head))) {
            if (!blocker && head_is_undecided(ledger, head))
                json_object_set(ahead, binding, head);
        } else if (blocker) {
            ok = REFUSE(fault, FAULT_INVALID,
                        "Action %lld is ahead of action %lld. Approve or reject it first: %s",
                        head_id(blocker), head_id(head), record_string(blocker, "title"));
        } else {
            json_object_set_new(head, "approved", json_true());
            head_record(ledger, head, "action.approve");
        }
    }
    json_decref(ahead);
    return ok;
}

/* The first of `ids` that `head` builds on, or 0. */
static long long builds_on(const json_t *head, const json_t *ids)
{
    const json_t *needs = json_object_get(head, "dependsOn");
    for (size_t i = 0; i < json_array_size(needs); i++)
        if (ids_include(ids, json_integer_value(json_array_get(needs, i))))
            return json_integer_value(json_array_get(needs, i));
    return 0;
}

/* Giving up a revert leaves the action as it was. Returns the audit entry. */
static json_t *drop(struct ledger *ledger, json_t *head, const json_t *input)
{
    if (head_has(head, "reverting"))
        return head_close(ledger, head, "applied", "action.discard", input);
    head_put_part(ledger, head, PART_JOURNAL, NULL);
    return head_close(ledger, head, "rejected",
                      head_is(head, "pending") ? "action.reject" : "action.discard", input);
}

/* An action builds only on earlier ones, so one pass finds the dependents of dependents. */
static bool reject(struct ledger *ledger, json_t *ids, const json_t *input, struct fault *fault)
{
    json_t *open = json_copy(ledger->open), *gone = json_array(), *head;
    bool ok = true;
    for (size_t i = 0; ok && (head = json_array_get(open, i)); i++) {
        bool named = ids_include(ids, head_id(head));
        long long cause = named ? 0 : builds_on(head, gone);
        if (!named && !cause)
            continue;
        if (head_has(head, "claim")) {
            ok = REFUSE(fault, FAULT_INVALID, "Action %lld is already being %s.", head_id(head),
                        head_has(head, "reverting") ? "reverted" : "applied");
            break;
        }
        json_t *entry = drop(ledger, head, input);
        if (head_is(head, "rejected"))
            json_array_append(gone, json_object_get(head, "id"));
        if (cause) {
            json_array_append(ids, json_object_get(head, "id"));
            json_object_set_new(entry, "because", json_integer(cause));
            json_object_set_new(
                head, "message",
                json_sprintf("It builds on action %lld, which was rejected.", cause));
        }
    }
    json_decref(open);
    json_decref(gone);
    return ok;
}

static json_t *only_head(const struct ledger *ledger, const json_t *ids)
{
    return queue_find(ledger, json_integer_value(json_array_get(ids, 0)));
}

static bool is_bound(const struct ledger *ledger, const json_t *head, struct fault *fault)
{
    return head_binding(ledger, head) ||
           REFUSE(fault, FAULT_INVALID, "The binding of action %lld has been removed.",
                  head_id(head));
}

static bool retry(struct ledger *ledger, json_t *ids, const json_t *input, struct fault *fault)
{
    json_t *head = only_head(ledger, ids);
    if (!head_is(head, "failed") && !head_is(head, "unknown"))
        return REFUSE(fault, FAULT_INVALID,
                      "Action %lld is %s. Only a failed or unknown one can be retried.",
                      head_id(head), record_string(head, "state"));
    if (!is_bound(ledger, head, fault))
        return false;
    bool reverting = head_has(head, "reverting");
    json_object_set_new(head, "state", json_string(reverting ? "applied" : "pending"));
    if (!reverting)
        json_object_set_new(head, "approved", json_true());
    json_object_set_new(head, "retried", json_true());
    json_object_del(head, "error");
    head_record(ledger, head, "action.retry");
    return true;
}

static bool revert(struct ledger *ledger, json_t *ids, const json_t *input, struct fault *fault)
{
    json_t *head = only_head(ledger, ids), *other;
    if (head_is(head, "reverted") || head_has(head, "reverting"))
        return true;
    if (!head_is(head, "applied"))
        return REFUSE(fault, FAULT_INVALID,
                      "Action %lld is %s. Only an applied one can be reverted.", head_id(head),
                      record_string(head, "state"));
    if (!head_has(head, "revertible"))
        return REFUSE(fault, FAULT_INVALID, "Action %lld cannot be reverted at its service.",
                      head_id(head));
    if (!is_bound(ledger, head, fault))
        return false;
    size_t i;
    json_array_foreach (ledger->open, i, other)
        if (!head_has(other, "reverting") && builds_on(other, ids))
            return REFUSE(fault, FAULT_INVALID,
                          "Action %lld builds on action %lld. Approve or reject it first.",
                          head_id(other), head_id(head));
    json_object_set_new(head, "reverting", json_true());
    json_object_set_new(head, "retried", json_true());
    json_object_del(head, "error");
    head_reopen(ledger, head);
    head_record(ledger, head, "action.revert");
    return true;
}

json_t *queue_approve(struct ledger *ledger, json_t *input, struct fault *fault)
{
    return decide(approve, ledger, input, fault);
}

json_t *queue_reject(struct ledger *ledger, json_t *input, struct fault *fault)
{
    return decide(reject, ledger, input, fault);
}

json_t *queue_retry(struct ledger *ledger, json_t *input, struct fault *fault)
{
    return decide(retry, ledger, input, fault);
}

json_t *queue_revert(struct ledger *ledger, json_t *input, struct fault *fault)
{
    return decide(revert, ledger, input, fault);
}

/* ---- Bindings ---- */

static json_t *find_binding(const struct ledger *ledger, const json_t *input, struct fault *fault)
{
    const char *name = record_string(input, "name");
    json_t *binding = json_object_get(ledger->bindings, name);
    return binding ? binding : REFUSE(fault, FAULT_NOT_FOUND, "There is no binding %s.", name);
}

/* Has the binding written, and returns the audit entry. */
static json_t *record_binding(struct ledger *ledger, const json_t *binding, const char *event)
{
    json_array_append(ledger->rebound, json_object_get(binding, "name"));
    json_t *entry =
        json_pack("{ssssssss}", "event", event, "binding", record_string(binding, "name"),
                  "gatekeeper", record_string(binding, "gatekeeper"), "url",
                  record_string(json_object_get(binding, "resource"), "url"));
    json_object_set(entry, "tools", json_object_get(json_object_get(binding, "resource"), "tools"));
    json_array_append_new(ledger->events, entry);
    return entry;
}

json_t *queue_set_rule(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *binding = find_binding(ledger, input, fault), *on = json_object_get(input, "on");
    if (!binding || !may_decide(binding, input, "set its rules", fault))
        return NULL;
    json_t *rules = json_object_get(binding, "rules");
    const char *tag = record_string(input, "tag");
    const struct gatekeeper *gatekeeper =
        gatekeeper_find(span_of(record_string(binding, "gatekeeper")));
    if (!head_has(rules, tag) &&
        (!gatekeeper || !gatekeeper_action_label(gatekeeper, span_of(tag))))
        return REFUSE(fault, FAULT_INVALID, "%s has no kind of action called \"%.100s\".",
                      record_string(binding, "name"), tag);
    if (json_is_true(on) != head_has(rules, tag)) {
        if (json_is_true(on))
            json_object_set(rules, tag, on);
        else
            json_object_del(rules, tag);
        json_t *entry = record_binding(ledger, binding, "rule.set");
        json_object_set_new(entry, "actionKind", json_string(tag));
        json_object_set(entry, "on", on);
    }
    return json_pack("{s[]s{ss}sI}", "ids", "bindings", record_string(binding, "id"),
                     record_string(binding, "name"), "upto", (json_int_t)ledger->last_id);
}

/* Takes `binding`. */
static json_t *with_names(const struct ledger *ledger, json_t *binding)
{
    json_t *names = json_array(), *each;
    const char *name;
    json_object_foreach (ledger->bindings, name, each)
        json_array_append_new(names, json_string(name));
    return json_pack("{soso}", "binding", binding, "names", names);
}

static bool is_same_scope(const json_t *a, const json_t *b)
{
    static const char *const members[] = { "gatekeeper", "user", "account", "resource" };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!json_equal(json_object_get(a, members[i]), json_object_get(b, members[i])))
            return false;
    return true;
}

json_t *queue_bind(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *binding = json_object_get(input, "binding");
    const char *name = record_string(binding, "name");
    json_t *old = json_object_get(ledger->bindings, name);
    if (old && is_same_scope(old, binding))
        return with_names(ledger, json_incref(old));
    if (old)
        return REFUSE(fault, FAULT_INVALID, "%s is already bound, to %s. Unbind it first.", name,
                      record_string(json_object_get(old, "resource"), "url"));
    if (json_object_size(ledger->bindings) >= BINDINGS_MAX)
        return REFUSE(fault, FAULT_LIMIT, "A gadget can have at most %d bindings.", BINDINGS_MAX);
    json_object_set(ledger->bindings, name, binding);
    record_binding(ledger, binding, "binding.add");
    return with_names(ledger, json_incref(binding));
}

json_t *queue_unbind(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *binding = json_incref(find_binding(ledger, input, fault)), *head;
    if (!binding)
        return NULL;
    record_binding(ledger, binding, "binding.remove");
    json_object_del(ledger->bindings, record_string(binding, "name"));
    /* One that is under way can send no more, and its attempt records what came of it. */
    for (size_t i = 0; (head = json_array_get(ledger->open, i));) {
        if (!head_belongs(head, record_string(binding, "id")) || head_has(head, "claim")) {
            i++;
            continue;
        }
        drop(ledger, head, input);
        json_object_set_new(head, "message", json_string("Its binding was removed."));
    }
    return with_names(ledger, binding);
}
