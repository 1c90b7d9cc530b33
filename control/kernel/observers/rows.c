#include "kernel/observers/rows.h"

bool rows_agree(const json_t *a, const json_t *b, const char *member)
{
    return strcmp(record_string(a, member), record_string(b, member)) == 0;
}

enum observer_policy source_policy(const json_t *source)
{
    const struct gatekeeper *gatekeeper = gatekeeper_of(source);
    return gatekeeper ? gatekeeper->observers : OBSERVERS_NONE;
}

const char *source_vendor(const json_t *source)
{
    const struct gatekeeper *gatekeeper = gatekeeper_of(source);
    return gatekeeper ? gatekeeper->title : record_string(source, "gatekeeper");
}

json_t *observer_entry(const json_t *observer, const char *source)
{
    return json_object_get(json_object_get(observer, "entries"), source);
}

bool entry_is_current(const json_t *entry)
{
    return head_has(entry, "admitted") && !head_has(entry, "lapsed");
}

void row_touch(struct ledger *ledger, const char *table, const char *key)
{
    json_array_append_new(ledger->rows, json_pack("[ss]", table, key));
}

void observer_drop(struct ledger *ledger, json_t *observer, const char *source, json_t *dismissed)
{
    json_t *row = book_row(ledger->book, "sources", source);
    if (row)
        json_array_append_new(dismissed, json_pack("{sOss}", "source", row, "observer",
                                                   record_string(observer, "id")));
    json_object_del(json_object_get(observer, "entries"), source);
}

void observer_store(struct ledger *ledger, json_t *observer)
{
    char user[ID_SIZE];
    id_copy(user, record_string(observer, "user"));
    row_touch(ledger, "observers", user);
    if (!json_object_size(json_object_get(observer, "entries")) &&
        !json_object_size(json_object_get(observer, "choices")))
        json_object_del(book_table(ledger->book, "observers"), user);
}

json_t *observer_record(struct ledger *ledger, const char *event, const json_t *observer,
                        const json_t *source)
{
    json_t *entry =
        json_pack("{sssssO*sO*}", "event", event, "target", record_string(observer, "name"),
                  "gatekeeper", json_object_get(source, "gatekeeper"), "url",
                  json_object_get(json_object_get(source, "resource"), "url"));
    json_array_append_new(ledger->events, entry);
    return entry;
}

json_t *record_table(struct ledger *ledger, const char *name)
{
    if (!head_has(ledger->record, name))
        json_object_set_new(ledger->record, name, json_object());
    ledger->record_changed = true;
    return json_object_get(ledger->record, name);
}
