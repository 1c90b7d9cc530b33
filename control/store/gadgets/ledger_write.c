#include "store/gadgets/ledger_write.h"

#include <inttypes.h>

#include "data/id.h"
#include "store/admin/audit.h"
#include "store/gadgets/backlog.h"
#include "store/gadgets/decided.h"
#include "store/redis/keys.h"

enum { HISTORY_ACTIONS_MAX = 10000, HISTORY_BYTES_MAX = 32 * 1024 * 1024 };

static const struct field ledger_hint_fields[] = {
    FIELD(ledger_hint, WHOLE_VALUE, hint, ALWAYS),
};
static DEFINE_RECORD(ledger_hint, offsetof(struct ledger_hint, audience));

static const struct field ledger_state_fields[] = {
    NESTED_FIELD(ledger_state, "hints", hints, FIELD_MAP, ledger_hint, ALWAYS),
    FIELD(ledger_state, "kept", kept),
    FIELD(ledger_state, "bytes", bytes),
    FIELD(ledger_state, "revision", revision),
    FIELD(ledger_state, "trail", trail),
    FIELD(ledger_state, "trailRevision", trail_revision),
    FIELD(ledger_state, "lastId", last_id, ALWAYS),
    FIELD(ledger_state, "lastSerial", last_serial, ALWAYS),
};
DEFINE_RECORD(ledger_state, 0);

#define ROWS(member) offsetof(struct ledger, tables.member)
const struct ledger_table ledger_tables[LEDGER_TABLES] = {
    { WANT_QUEUE, KEY_BINDINGS, NULL, &binding_type, ROWS(bindings) },
    { WANT_SOURCES, KEY_TABLE, "sources", &source_type, ROWS(sources) },
    { WANT_OBSERVERS, KEY_TABLE, "observers", &observer_type, ROWS(observers) },
    { WANT_TRACKED, KEY_TABLE, "tracked", &tracked_type, ROWS(tracked) },
    { WANT_REQUESTS, KEY_TABLE, "requests", &agent_request_type, ROWS(requests) },
};

const struct ledger_part ledger_parts[PART_COUNT] = {
    [PART_PROPOSAL] = { "plan", &proposal_type },
    [PART_DATA] = { "data", &action_data_type },
    [PART_OUTCOME] = { "outcome", &outcome_type },
    [PART_JOURNAL] = { "journal", &journal_type },
};

void ledger_add_removal(struct query *query, const char *gadget)
{
    query_add(query, "UNLINK " KEY_LEDGER " " KEY_OPEN_ACTIONS, gadget, gadget);
    query_extend(query, KEY_ACTIONS " " KEY_HISTORY, gadget, gadget);
    for (size_t i = 0; i < LEDGER_TABLES; i++)
        query_extend(query, ledger_tables[i].key, gadget, ledger_tables[i].name);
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

/* No hint is ever used twice, so a late removal cannot take away one that is needed. */
void ledger_add_hints(struct query *query, struct query *afterwards, const char *gadget,
                      const struct texts *audiences, struct ledger_state *state)
{
    struct pool *pool = state->pool;
    struct ledger_hints old = ARRAY_COPY(pool, state->hints);
    FOR_EACH (hint, old) {
        if (texts_have(audiences, hint->audience))
            continue;
        ARRAY_REMOVE(state->hints, hint);
        ledger_add_hint(afterwards, "ZREM", hint->audience, hint->hint);
    }
    FOR_EACH (audience, *audiences) {
        if (ARRAY_FIND(state->hints, audience, audience))
            continue;
        const char *hint = pool_printf(pool, "%s:%s", gadget, id_new(pool, EPOCH_SIZE));
        ARRAY_ADD(pool, state->hints,
                  RECORD_NEW(pool, ledger_hint, .audience = audience, .hint = hint));
        ledger_add_hint(query, "ZADD", audience, hint);
    }
}

/* What its members point to is replaced, and never changed in place. */
static bool is_as_read(const struct action *action)
{
    size_t header = sizeof action->record;
    return action->record.as_read &&
           memcmp((const char *)action + header, (const char *)action->record.as_read + header,
                  sizeof *action - header) == 0;
}

static struct actions changed_among(struct pool *pool, const struct actions *actions)
{
    struct actions changed = { 0 };
    FOR_EACH (action, *actions)
        if (action->parts_set || (!is_as_read(action) && record_changed(&action->record)))
            ARRAY_ADD(pool, changed, action);
    return changed;
}

bool ledger_find_edits(struct ledger *ledger, const struct array loaded[LEDGER_TABLES],
                       struct ledger_edits *edits)
{
    edits->opened = changed_among(ledger->pool, &ledger->tables.open);
    edits->closed = changed_among(ledger->pool, &ledger->tables.closed);
    edits->gadget = record_changed(&ledger->gadget->record);
    size_t count = edits->opened.count + edits->closed.count + edits->gadget + ledger->events.count;
    for (size_t i = 0; i < LEDGER_TABLES; i++) {
        edits->rows[i] =
            rows_compare(ledger->pool, &loaded[i], ledger_rows(ledger, &ledger_tables[i]));
        count += edits->rows[i].count;
    }
    return count != 0;
}

static void add_state(struct query *query, const struct ledger *ledger,
                      const struct ledger_edits *edits, struct ledger_state *state)
{
    backlog_revise(state, edits);
    state->last_id = ledger->last_id;
    state->last_serial = ledger->last_serial;
    query_add(query, "SET " KEY_LEDGER, ledger->gadget->id);
    query_extend_record(query, &state->record);
}

/* Its `stored` becomes what is written, which backlog_committed() takes. */
static void add_action(struct query *query, const char *key, const char *gadget,
                       struct action *action)
{
    query_add(query, "HSET");
    query_extend(query, key, gadget);
    query_extend(query, "%d", action->id);
    query_extend_json(query, record_settle(&action->record));
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!(action->parts_set & 1U << i))
            continue;
        query_add(query, "%s " KEY_ACTIONS " %d:%s", action->parts[i] ? "HSET" : "HDEL", gadget,
                  action->id, ledger_parts[i].name);
        if (action->parts[i])
            query_extend_record(query, action->parts[i]);
    }
}

static void add_closed(struct query *query, const char *gadget, struct action *action,
                       struct ledger_state *state)
{
    /* A revert opens it again, and it keeps its place in the history meanwhile. */
    if (!action->filed) {
        action->filed = true;
        query_add(query, "ZADD " KEY_HISTORY " %d %s", gadget, action->id,
                  pool_printf(state->pool, "%" PRId64 ":%" PRId64, action->id, action->size));
        state->kept++;
        state->bytes += action->size;
    }
    query_add(query, "HDEL " KEY_OPEN_ACTIONS " %d", gadget, action->id);
    add_action(query, KEY_ACTIONS, gadget, action);
}

void ledger_add_writes(struct query *query, struct query *afterwards, struct ledger *ledger,
                       const struct ledger_edits *edits, const struct ledger_notes *notes,
                       struct ledger_state *state)
{
    const char *gadget = ledger->gadget->id;
    ledger_add_hints(query, afterwards, gadget, &notes->audiences, state);
    FOR_EACH (action, edits->closed)
        decided_add_hint(query, gadget, action);
    audit_begin_transaction(query, "g", gadget, notes->entries);
    FOR_EACH (action, edits->opened)
        add_action(query, KEY_OPEN_ACTIONS, gadget, action);
    FOR_EACH (action, edits->closed)
        add_closed(query, gadget, action, state);
    for (size_t i = 0; i < LEDGER_TABLES; i++)
        rows_add_writes(query, &edits->rows[i], ledger_tables[i].key, gadget,
                        ledger_tables[i].name);
    if (edits->gadget) {
        query_add(query, "SET " KEY_META, gadget);
        query_extend_record(query, &ledger->gadget->record);
    }
    add_state(query, ledger, edits, state);
}

static bool is_over(const struct ledger_state *state, int64_t percent)
{
    return state->kept > HISTORY_ACTIONS_MAX * percent / 100 ||
           state->bytes > HISTORY_BYTES_MAX * percent / 100;
}

bool ledger_is_full(const struct ledger_state *state)
{
    return is_over(state, 100);
}

void ledger_add_pruning(struct query *query, struct ledger *ledger, struct ledger_state *state)
{
    const char *gadget = ledger->gadget->id;
    query_begin_transaction(query);
    FOR_EACH (filing, ledger->history) {
        /* It goes a little further than it must, so as not to be needed again at once. */
        if (!is_over(state, 95) || ledger_action(ledger, filing->id))
            continue;
        query_add(query, "ZREMRANGEBYSCORE " KEY_HISTORY " %d %d", gadget, filing->id, filing->id);
        query_add(query, "HDEL " KEY_ACTIONS " %d", gadget, filing->id);
        for (size_t part = 0; part < PART_COUNT; part++)
            query_extend(query, "%d:%s", filing->id, ledger_parts[part].name);
        state->kept--;
        state->bytes -= filing->size;
    }
    add_state(query, ledger, &(struct ledger_edits){ 0 }, state);
}
