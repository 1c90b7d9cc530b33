#include "store/gadgets/ledger_write.h"

#include <stdlib.h>

#include "store/admin/audit.h"
#include "store/gadgets/book.h"
#include "store/gadgets/decided.h"
#include "store/redis/keys.h"

enum { HISTORY_ACTIONS_MAX = 10000, HISTORY_BYTES_MAX = 32 * 1024 * 1024 };

const char *const ledger_part_names[PART_COUNT] = { [PART_PLAN] = "plan",
                                                    [PART_DATA] = "data",
                                                    [PART_OUTCOME] = "outcome",
                                                    [PART_JOURNAL] = "journal" };

void ledger_add_removal(struct query *query, const char *gadget)
{
    query_add(query, "UNLINK " KEY_LEDGER " " KEY_BINDINGS " " KEY_OPEN_ACTIONS, gadget, gadget,
              gadget);
    query_extend(query, KEY_ACTIONS " " KEY_HISTORY, gadget, gadget);
    book_add_removal(query, gadget);
}

void ledger_add_for_hints(struct query *query, const char *command, const char *audience)
{
    struct span user = span_of(audience);
    const char *format = span_is(user, AUDIENCE_WORK)              ? "%s " KEY_WORK
                         : span_take_prefix(&user, AUDIENCE_RULES) ? "%s " KEY_USER_RULED
                                                                   : "%s " KEY_USER_INBOX;
    query_add(query, format, command, user.data);
}

void ledger_add_hint(struct query *query, const char *command, const char *audience,
                     const char *hint)
{
    ledger_add_for_hints(query, command, audience);
    query_extend(query, strcmp(command, "ZADD") == 0 ? "0 %s" : "%s", hint);
}

static void extend_with_record(struct query *query, const json_t *record)
{
    char *text = record_text(record);
    query_extend(query, "%s", text);
    free(text);
}

static void count_history(json_t *state, int64_t actions, int64_t bytes)
{
    json_object_set_new(state, "kept", json_integer(record_integer(state, "kept") + actions));
    json_object_set_new(state, "bytes", json_integer(record_integer(state, "bytes") + bytes));
}

static void add_state(struct query *query, const struct ledger *ledger, json_t *state)
{
    char revision[EPOCH_SIZE];
    id_generate(revision, sizeof revision);
    json_object_set_new(state, "revision", json_string(revision));
    json_object_set_new(state, "lastId", json_integer(ledger->last_id));
    json_object_set_new(state, "lastSerial", json_integer(ledger->last_serial));
    query_add(query, "SET " KEY_LEDGER, ledger->gadget);
    extend_with_record(query, state);
}

/* No hint is ever used twice, so a late removal cannot take away one that is needed. */
void ledger_add_hints(struct query *query, struct query *afterwards, const struct ledger *ledger,
                      json_t *state)
{
    json_t *old = json_object_get(state, "hints"), *hints = json_object(), *value;
    const char *audience;
    json_object_foreach (old, audience, value) {
        if (json_object_get(ledger->audiences, audience))
            json_object_set(hints, audience, value);
        else
            ledger_add_hint(afterwards, "ZREM", audience, json_string_value(value));
    }
    json_object_foreach (ledger->audiences, audience, value) {
        if (json_object_get(hints, audience))
            continue;
        char nonce[EPOCH_SIZE];
        id_generate(nonce, sizeof nonce);
        json_object_set_new(hints, audience, json_sprintf("%s:%s", ledger->gadget, nonce));
        ledger_add_hint(query, "ZADD", audience, record_string(hints, audience));
    }
    json_object_set_new(state, "hints", hints);
}

static bool is_open(const struct ledger *ledger, int64_t id)
{
    for (size_t i = 0; i < json_array_size(ledger->open); i++)
        if (record_integer(json_array_get(ledger->open, i), "id") == id)
            return true;
    return false;
}

static void add_head(struct query *query, const struct ledger *ledger, json_t *head, json_t *state)
{
    const char *gadget = ledger->gadget;
    int64_t id = record_integer(head, "id"), size = record_integer(head, "size");
    if (is_open(ledger, id)) {
        query_add(query, "HSET " KEY_OPEN_ACTIONS " %d", gadget, id);
        extend_with_record(query, head);
        return;
    }
    /* A revert opens it again, and it keeps its place in the history meanwhile. */
    if (!json_is_true(json_object_get(head, "filed"))) {
        json_object_set_new(head, "filed", json_true());
        char *member = xasprintf("%lld:%lld", (long long)id, (long long)size);
        query_add(query, "ZADD " KEY_HISTORY " %d %s", gadget, id, member);
        free(member);
        count_history(state, 1, size);
    }
    query_add(query, "HDEL " KEY_OPEN_ACTIONS " %d", gadget, id);
    query_add(query, "HSET " KEY_ACTIONS " %d", gadget, id);
    extend_with_record(query, head);
}

static void add_part(struct query *query, const char *gadget, const json_t *write)
{
    const json_t *value = json_array_get(write, 2);
    query_add(query, "%s " KEY_ACTIONS " %d:%s", json_is_null(value) ? "HDEL" : "HSET", gadget,
              (int64_t)json_integer_value(json_array_get(write, 0)),
              ledger_part_names[json_integer_value(json_array_get(write, 1))]);
    if (!json_is_null(value))
        extend_with_record(query, value);
}

static void add_binding(struct query *query, const struct ledger *ledger, const char *name)
{
    const json_t *binding = json_object_get(ledger->bindings, name);
    query_add(query, "%s " KEY_BINDINGS " %s", binding ? "HSET" : "HDEL", ledger->gadget, name);
    if (binding)
        extend_with_record(query, binding);
}

void ledger_add_writes(struct query *query, struct query *afterwards, const struct ledger *ledger,
                       json_t *state)
{
    if (ledger->audiences)
        ledger_add_hints(query, afterwards, ledger, state);
    size_t i;
    json_t *item;
    json_array_foreach (ledger->changed, i, item)
        if (!is_open(ledger, record_integer(item, "id")))
            decided_add_hint(query, ledger->gadget, item);
    audit_begin_transaction(query, "g", ledger->gadget, ledger->events);
    json_array_foreach (ledger->changed, i, item)
        add_head(query, ledger, item, state);
    json_array_foreach (ledger->parts, i, item)
        add_part(query, ledger->gadget, item);
    json_array_foreach (ledger->rebound, i, item)
        add_binding(query, ledger, json_string_value(item));
    book_add_writes(query, ledger->gadget, ledger->book, ledger->rows);
    if (ledger->record_changed) {
        query_add(query, "SET " KEY_META, ledger->gadget);
        extend_with_record(query, ledger->record);
    }
    add_state(query, ledger, state);
}

static bool is_over(const json_t *state, int64_t percent)
{
    return record_integer(state, "kept") > HISTORY_ACTIONS_MAX * percent / 100 ||
           record_integer(state, "bytes") > HISTORY_BYTES_MAX * percent / 100;
}

bool ledger_is_full(const json_t *state)
{
    return is_over(state, 100);
}

void ledger_add_pruning(struct query *query, const struct ledger *ledger, json_t *state)
{
    const char *gadget = ledger->gadget;
    query_begin_transaction(query);
    /* It goes a little further than it must, so as not to be needed again at once. */
    for (size_t i = 0; i < json_array_size(ledger->history) && is_over(state, 95); i++) {
        const json_t *entry = json_array_get(ledger->history, i);
        int64_t id = record_integer(entry, "id");
        if (is_open(ledger, id))
            continue;
        query_add(query, "ZREMRANGEBYSCORE " KEY_HISTORY " %d %d", gadget, id, id);
        query_add(query, "HDEL " KEY_ACTIONS " %d", gadget, id);
        for (size_t part = 0; part < PART_COUNT; part++)
            query_extend(query, "%d:%s", id, ledger_part_names[part]);
        count_history(state, -1, -record_integer(entry, "size"));
    }
    add_state(query, ledger, state);
}
