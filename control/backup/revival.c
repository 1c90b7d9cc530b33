#include "backup/revival.h"

#include <stdlib.h>

#include "backup/names.h"
#include "base/protocol.h"
#include "kernel/engine/turns.h"
#include "loop/loop.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/ledger_write.h"
#include "store/gadgets/paused.h"
#include "store/gadgets/shares.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"
#include "store/storage/alarms.h"
#include "store/storage/commit.h"

#define DOUBT "The gadget was restored from a backup. This may have been sent since that was made."

void revival_begin(struct revival *revival, const char *gadget)
{
    revival_free(revival);
    id_copy(revival->gadget, gadget);
    revival->bindings = json_object();
    revival->open = json_object();
}

void revival_free(struct revival *revival)
{
    json_t *all[] = { revival->meta, revival->shares, revival->ledger, revival->bindings,
                      revival->open };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        json_decref(all[i]);
    *revival = (struct revival){ 0 };
}

void revival_copy(struct revival *to, const struct revival *from)
{
    revival_free(to);
    *to = *from;
    json_t **all[] = { &to->meta, &to->shares, &to->ledger, &to->bindings, &to->open };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        *all[i] = json_deep_copy(*all[i]);
}

static json_t *parse_record(struct span text)
{
    json_t *record = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
    if (json_is_object(record))
        return record;
    json_decref(record);
    return NULL;
}

static void replace(json_t **place, json_t *value)
{
    json_decref(*place);
    *place = value;
}

bool revival_take(struct revival *revival, const struct record_reader *reader)
{
    struct span kind = span_of(name_kind(reader->key)), items = reader->values, field, value;
    json_t **record = span_is(kind, "meta")     ? &revival->meta
                      : span_is(kind, "shares") ? &revival->shares
                      : span_is(kind, "ledger") ? &revival->ledger
                                                : NULL;
    json_t *table = span_is(kind, "bindings")       ? revival->bindings
                    : span_is(kind, "open-actions") ? revival->open

                                                    : NULL;
    if (record && span_take_item(&items, &value))
        replace(record, parse_record(value));
    while (span_take_item(&items, &field) && span_take_item(&items, &value)) {
        if (table)
            json_object_setn_new(table, field.data, field.len, parse_record(value));
        revival->has_alarm |= span_is(field, STORE_ALARM_FIELD) && span_is(kind, "EPOCH:data");
        /* A commit that is half applied may yet set one. */
        revival->has_alarm |= span_is(field, "applied") && span_is(kind, "EPOCH:state");
        revival->has_state |= span_is(field, "sentinel") && span_is(kind, "EPOCH:state");
    }
    return record || table;
}

void revival_see_changes(struct revival *revival, struct span writes)
{
    for (struct write write; write_take(&writes, &write);)
        revival->has_alarm |= span_is(write.field, STORE_ALARM_FIELD);
}

bool revival_is_whole(const struct revival *revival)
{
    return strcmp(record_string(revival->meta, "id"), revival->gadget) == 0 &&
           (revival->has_state || json_object_get(revival->meta, "agent"));
}

/* A counter must not come round again: those who cached or recorded a value would be misled. */
static void raise_to(json_t *record, const char *name, int64_t least)
{
    if (record_integer(record, name) < least)
        json_object_set_new(record, name, json_integer(least));
}

static void set_shares(struct revival *revival, json_t *shares)
{
    replace(&revival->shares, json_incref(shares));
    json_object_del(revival->meta, "shared");
    if (shares)
        json_object_set_new(revival->meta, "shared", json_true());
}

static bool is_damaged(const struct record_type *type, json_t *stored)
{
    const struct fault *damage = NULL;
    struct pool *pool = pool_new();
    record_read(pool, type, stored, &damage);
    pool_unref(pool);
    return damage != NULL;
}

/* Present access that cannot be read is dropped: the backup's may have been removed since. */
void revival_keep_access(struct revival *revival, json_t *meta, json_t *shares,
                         const json_t *bindings, const json_t *ledger)
{
    /* Such data may be seen by the owner who read it, and nobody else. */
    if (!json_object_get(revival->meta, "sharingProhibited")) {
        json_object_set(revival->meta, "owner", json_object_get(meta, "owner"));
        json_object_set(revival->meta, "ownerName", json_object_get(meta, "ownerName"));
        json_object_del(revival->meta, "agents");
        if (!is_damaged(&gadget_type, meta))
            json_object_set(revival->meta, "agents", json_object_get(meta, "agents"));
        set_shares(revival, is_damaged(&graph_type, shares) ? NULL : shares);
    }
    json_object_del(revival->meta, "paused");
    json_object_del(revival->meta, "pausedBy");
    if (record_integer(meta, "paused")) {
        json_object_set(revival->meta, "paused", json_object_get(meta, "paused"));
        json_object_set(revival->meta, "pausedBy", json_object_get(meta, "pausedBy"));
    }
    raise_to(revival->meta, "sharesVersion", record_integer(meta, "sharesVersion") + 1);
    raise_to(revival->meta, "sourcesVersion", record_integer(meta, "sourcesVersion") + 1);
    if (!revival->ledger)
        revival->ledger = json_object();
    raise_to(revival->ledger, "lastId", record_integer(ledger, "lastId"));

    const char *name;
    json_t *binding;
    void *spare;
    json_object_foreach_safe(revival->bindings, spare, name, binding)
    {
        json_t *present = parse_record(span_of(record_string(bindings, name)));
        if (strcmp(record_string(present, "id"), record_string(binding, "id")) != 0)
            json_object_del(revival->bindings, name);
        json_decref(present);
    }
}

void revival_adopt(struct revival *revival, const char *owner)
{
    const char *id;
    json_t *head;
    json_object_foreach (revival->open, id, head)
        json_object_set_new(head, "user", json_string(owner));
    json_object_set_new(revival->meta, "owner", json_string(owner));
    json_object_del(revival->meta, "agents");
    set_shares(revival, NULL);
    json_object_clear(revival->bindings);
}

static void count(json_t *tally, const char *name, size_t more)
{
    json_object_set_new(tally, name, json_integer(record_integer(tally, name) + (int64_t)more));
}

void revival_disarm(struct revival *revival, json_t *tally)
{
    const char *name;
    json_t *each;
    json_object_foreach (revival->open, name, each) {
        json_object_del(each, "claim");
        json_object_del(each, "approved");
        json_object_del(each, "retried");
        json_object_set_new(each, "state", json_string("unknown"));
        json_object_set_new(each, "error", json_string(DOUBT));
    }
    count(tally, "actions", json_object_size(revival->open));
    /* The gadget may do again what it did after the backup, and a rule would approve that. */
    json_object_foreach (revival->bindings, name, each) {
        count(tally, "rules", json_object_size(json_object_get(each, "rules")));
        json_object_clear(json_object_get(each, "rules"));
    }

    json_object_del(revival->meta, "links");

    char revision[EPOCH_SIZE];
    id_generate(revision, sizeof revision);
    if (!revival->ledger)
        revival->ledger = json_object();
    json_object_set_new(revival->ledger, "revision", json_string(revision));
    /* A gatekeeper's store takes a serial that it has seen for a repeat, and drops the write. */
    raise_to(revival->ledger, "lastSerial", clock_now());
}

/* Leaves out those that are damaged. */
static struct array read_rows(struct pool *pool, const struct record_type *type, json_t *rows)
{
    struct array all = { pool_alloc(pool, json_object_size(rows) * sizeof(void *)), 0, 0 };
    const struct fault *ignored;
    const char *key;
    json_t *each;
    json_object_foreach (rows, key, each)
        if ((all.at[all.count] = record_read(pool, type, each, &ignored)))
            all.count++;
    return all;
}

/* A damaged record is restored as it is, and whoever meets it is told. The rest get their hints. */
void revival_add_hints(struct query *query, struct revival *revival)
{
    const struct fault *ignored;
    struct pool *pool = pool_new();
    const struct gadget *gadget = record_read(pool, &gadget_type, revival->meta, &ignored);
    if (gadget && !gadget->is_agent) {
        list_add_hint(query, "ZADD", NULL, gadget);
        shares_add_hints(query, "ZADD", gadget,
                         record_read(pool, &graph_type, revival->shares, &ignored));
    }
    if (gadget && gadget->paused)
        paused_add_hint(query, gadget->id, gadget->paused);
    if (revival->has_alarm)
        alarms_add_hint(query, revival->gadget, 0);

    json_object_del(revival->ledger, "hints");
    struct ledger_state *state = record_read(pool, &ledger_state_type, revival->ledger, &ignored);
    struct ledger ledger = { pool, .wanted.tables = WANT_QUEUE };
    ledger_bindings(&ledger)->any = read_rows(pool, &binding_type, revival->bindings);
    ledger_open_actions(&ledger)->any = read_rows(pool, &action_type, revival->open);
    struct texts audiences = turns_audiences(&ledger);
    if (state) {
        ledger_add_hints(query, NULL, revival->gadget, &audiences, state);
        replace(&revival->ledger, record_write(&state->record));
    }
    pool_unref(pool);
}

void revival_tell_lists(struct revival *revival)
{
    const struct fault *fault = NULL;
    struct pool *pool = pool_new();
    const struct gadget *gadget = record_read(pool, &gadget_type, revival->meta, &fault);
    const struct graph *graph = record_read(pool, &graph_type, revival->shares, &fault);
    if (!fault)
        shares_tell_lists(gadget, graph, CHANGED_GADGETS | CHANGED_ACTIONS);
    pool_unref(pool);
}

static void add_record(struct query *query, const char *command, const char *gadget,
                       const char *field, const json_t *record)
{
    char *text = record_text(record);
    query_add(query, command, gadget);
    if (field)
        query_extend(query, "%s", field);
    query_extend(query, "%s", text);
    free(text);
}

void revival_add_writes(struct query *query, const struct revival *revival, const char *epoch)
{
    const char *gadget = revival->gadget, *field;
    const json_t *each;
    add_record(query, "SET " KEY_META, gadget, NULL, revival->meta);
    add_record(query, "SET " KEY_LEDGER, gadget, NULL, revival->ledger);
    if (revival->shares)
        add_record(query, "SET " KEY_SHARES, gadget, NULL, revival->shares);
    json_object_foreach (revival->bindings, field, each)
        add_record(query, "HSET " KEY_BINDINGS, gadget, field, each);
    json_object_foreach (revival->open, field, each)
        add_record(query, "HSET " KEY_OPEN_ACTIONS, gadget, field, each);
    if (!revival->has_state)
        return;
    query_add(query, "HDEL " KEY_STATE " node run link", gadget, epoch);
    query_add(query, "SET " KEY_LEASE " %s", gadget, epoch);
}
