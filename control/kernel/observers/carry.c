#include "kernel/observers/carry.h"

#include "kernel/observers/admission.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/sharing/openings.h"

json_t *carry_lacking(const json_t *book, const json_t *cargo)
{
    json_t *items = json_array(), *item;
    size_t i;
    json_array_foreach (cargo, i, item) {
        const json_t *own = sources_find(book, json_object_get(item, "source"));
        if (!head_has(own, "read") || sources_would_grow(book, own, item))
            json_array_append_new(items, json_copy(item));
    }
    return items;
}

/* Whether the book has come to track something that the item's people were not tried on. */
static bool is_overtaken(const json_t *book, const json_t *item)
{
    const json_t *own = sources_find(book, json_object_get(item, "source"));
    const json_t *tried = json_object_get(item, "strings");
    json_t *all = sources_join_tracked(tried, sources_tracked(book, own));
    bool more =
        !all || json_array_size(all) > json_array_size(tried) || head_has(own, "overflowed");
    json_decref(all);
    return more && !head_has(item, "overflowed");
}

static void settle_observers(struct ledger *ledger, json_t *source, const json_t *item, bool grown,
                             json_t *dismissed)
{
    json_t *verified = json_object_get(item, "verified"), *each;
    json_t *observers = json_copy(book_table(ledger->book, "observers"));
    const char *id = record_string(source, "id"), *user;
    json_object_foreach (observers, user, each) {
        if (!grown || head_has(verified, user) || !observer_entry(each, id))
            continue;
        observer_drop(ledger, each, id, dismissed);
        observer_store(ledger, each);
    }
    json_decref(observers);
    json_object_foreach (verified, user, each)
        admission_grant(ledger, each, source);
}

static void keep_only(json_t *result, json_t *cleared)
{
    json_t *spared = json_object_get(result, "spared"), *each;
    const char *user;
    void *next;
    json_object_foreach_safe(spared, next, user, each)
    {
        if (!head_has(cleared, user))
            json_object_del(spared, user);
    }
    if (!spared)
        json_object_set(result, "spared", cleared);
    json_decref(cleared);
}

static bool carry_item(struct ledger *ledger, const json_t *item, json_t *result,
                       struct fault *fault)
{
    const json_t *given = json_object_get(item, "source");
    json_t *source = sources_find(ledger->book, given);
    bool grown = !source || sources_would_grow(ledger->book, source, item);
    if (!source && !(source = sources_add(ledger, given, fault)))
        return false;
    const char *id = record_string(source, "id");
    if (!head_has(source, "read"))
        json_array_append_new(ledger->events,
                              json_pack("{ssssssss}", "event", "source.carry", "gatekeeper",
                                        record_string(source, "gatekeeper"), "url",
                                        record_string(json_object_get(source, "resource"), "url"),
                                        "accountOf", record_string(source, "userName")));
    json_object_set(source, "read", json_true());
    json_object_set(source, "overflowed", json_object_get(item, "overflowed"));
    sources_track(ledger, source, json_object_get(item, "strings"));
    row_touch(ledger, "sources", id);
    settle_observers(ledger, source, item, grown, json_object_get(result, "dismissed"));
    keep_only(result, sources_cleared_for(ledger, source));
    return true;
}

/* A gadget that an agent has just made is prohibited only until it has the agent's sources. */
static void settle_prohibition(struct ledger *ledger, const json_t *input)
{
    json_t *record = ledger->record;
    if (!json_is_true(json_object_get(input, "merging")))
        return;
    if (json_object_del(record, "unmerged") == 0) {
        json_object_del(record, "sharingProhibited");
        ledger->record_changed = true;
    }
    if (json_is_true(json_object_get(input, "prohibited")) &&
        !head_has(record, "sharingProhibited")) {
        json_object_set(record, "sharingProhibited", json_true());
        json_array_append_new(ledger->events, json_pack("{ss}", "event", "share.prohibit"));
        ledger->record_changed = true;
    }
}

json_t *carry_in(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const json_t *items = json_object_get(input, "items"), *item;
    bool again =
        !links_are_known(ledger->record, json_object_get(input, "links")) ||
        (json_is_true(json_object_get(input, "prohibited")) && head_has(ledger->record, "shared"));
    size_t i;
    json_array_foreach (items, i, item)
        again |= is_overtaken(ledger->book, item);
    if (again)
        return json_pack("{sb}", "again", true);
    json_t *result = json_pack("{s[]}", "dismissed");
    json_array_foreach (items, i, item) {
        if (!carry_item(ledger, item, result, fault)) {
            json_decref(result);
            return NULL;
        }
    }
    settle_prohibition(ledger, input);
    return result;
}
