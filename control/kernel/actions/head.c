#include "kernel/actions/head.h"

bool head_is(const json_t *head, const char *state)
{
    return strcmp(record_string(head, "state"), state) == 0;
}

bool head_has(const json_t *head, const char *member)
{
    return json_object_get(head, member) != NULL;
}

long long head_id(const json_t *head)
{
    return record_integer(head, "id");
}

bool head_belongs(const json_t *head, const char *binding_id)
{
    return strcmp(record_string(head, "bindingId"), binding_id) == 0;
}

bool ids_include(const json_t *ids, int64_t id)
{
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (json_integer_value(json_array_get(ids, i)) == id)
            return true;
    return false;
}

json_t *head_binding(const struct ledger *ledger, const json_t *head)
{
    json_t *binding = json_object_get(ledger->bindings, record_string(head, "binding"));
    return binding && head_belongs(head, record_string(binding, "id")) ? binding : NULL;
}

bool head_is_undecided(const struct ledger *ledger, const json_t *head)
{
    if (!head_is(head, "pending") || head_has(head, "approved"))
        return false;
    const json_t *rules = json_object_get(head_binding(ledger, head), "rules");
    return !head_has(head, "autoApprovable") ||
           !json_object_get(rules, record_string(head, "actionKind"));
}

/* Where `id` is in a list of heads in order, or would be. */
static size_t position(const json_t *heads, int64_t id)
{
    size_t low = 0, high = json_array_size(heads);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (head_id(json_array_get(heads, middle)) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static json_t *find_in(const json_t *heads, int64_t id)
{
    json_t *head = json_array_get(heads, position(heads, id));
    return head && head_id(head) == id ? head : NULL;
}

json_t *queue_find(const struct ledger *ledger, int64_t id)
{
    json_t *head = find_in(ledger->open, id);
    return head ? head : find_in(ledger->closed, id);
}

static void move(json_t *head, json_t *from, json_t *to)
{
    json_array_insert(to, position(to, head_id(head)), head);
    json_array_remove(from, position(from, head_id(head)));
}

void head_touch(struct ledger *ledger, json_t *head)
{
    for (size_t i = 0; i < json_array_size(ledger->changed); i++)
        if (json_array_get(ledger->changed, i) == head)
            return;
    json_array_append(ledger->changed, head);
}

json_t *head_record(struct ledger *ledger, json_t *head, const char *event)
{
    head_touch(ledger, head);
    json_t *entry =
        json_pack("{sssIsssO}", "event", event, "action", head_id(head), "binding",
                  record_string(head, "binding"), "title", json_object_get(head, "title"));
    json_object_set(entry, "accountOf", json_object_get(head, "userName"));
    json_array_append_new(ledger->events, entry);
    return entry;
}

json_t *head_close(struct ledger *ledger, json_t *head, const char *state, const char *event,
                   const json_t *input)
{
    static const char *const passing[] = { "approved", "claim", "retried", "reverting" };
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        json_object_del(head, passing[i]);
    json_object_set_new(head, "state", json_string(state));
    json_object_set(head, "finished", json_object_get(input, "now"));
    move(head, ledger->open, ledger->closed);
    return head_record(ledger, head, event);
}

void head_reopen(struct ledger *ledger, json_t *head)
{
    move(head, ledger->closed, ledger->open);
}

void head_put_part(struct ledger *ledger, const json_t *head, enum action_part part, json_t *value)
{
    json_array_append_new(ledger->parts, json_pack("[IiO?]", head_id(head), (int)part, value));
}
