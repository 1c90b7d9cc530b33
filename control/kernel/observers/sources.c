#include "kernel/observers/sources.h"

#include "kernel/agents/introductions.h"
#include "kernel/core/users.h"
#include "kernel/observers/rows.h"
#include "kernel/sharing/openings.h"

#define LOCKED "This gadget has read data that must not be shared, so it can no longer "

static const char *const scope_members[] = { "resource", "gatekeeper", "user",
                                             "userName", "account",    "service" };

json_t *sources_wanted(const char *source)
{
    return json_pack("{sbsbss*}", "sources", true, "observers", true, "tracked", source);
}

bool sources_all_of(const json_t *record, const char *user)
{
    const json_t *users = json_object_get(record, "sourceUsers");
    return json_object_size(users) == (head_has(users, user) ? 1 : 0);
}

static bool is_owners(const struct ledger *ledger, const json_t *binding)
{
    return strcmp(record_string(binding, "user"), record_string(ledger->record, "owner")) == 0;
}

static void sum_up(struct ledger *ledger)
{
    json_t *users = json_object(), *source;
    const char *id;
    json_object_foreach (book_table(ledger->book, "sources"), id, source)
        json_object_set(users, record_string(source, "user"), json_true());
    json_object_set_new(ledger->record, "sourceUsers", users);
    json_object_set_new(ledger->record, "sourcesVersion",
                        json_integer(record_integer(ledger->record, "sourcesVersion") + 1));
    ledger->record_changed = true;
}

json_t *sources_cleared_for(const struct ledger *ledger, const json_t *source)
{
    json_t *users = json_pack("{sb}", record_string(source, "user"), true), *observer;
    const char *user;
    json_object_foreach (book_table(ledger->book, "observers"), user, observer)
        if (entry_is_current(observer_entry(observer, record_string(source, "id"))))
            json_object_set(users, user, json_true());
    return users;
}

/* ---- Binding and unbinding ---- */

bool sources_are_same(const json_t *a, const json_t *b)
{
    for (size_t i = 0; i < COUNT_OF(scope_members); i++)
        if (!json_equal(json_object_get(a, scope_members[i]), json_object_get(b, scope_members[i])))
            return false;
    return true;
}

json_t *sources_find(const json_t *book, const json_t *scope)
{
    const char *id;
    json_t *source;
    json_object_foreach (book_table(book, "sources"), id, source)
        if (sources_are_same(source, scope))
            return source;
    return NULL;
}

json_t *sources_add(struct ledger *ledger, const json_t *scope, struct fault *fault)
{
    json_t *sources = book_table(ledger->book, "sources");
    if (json_object_size(sources) >= SOURCES_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "A gadget can have at most %d resources, counting those that it has read "
                      "through bindings since removed.",
                      SOURCES_MAX);
    const char *id = record_string(scope, "id");
    json_t *source = json_pack("{ss}", "id", id);
    for (size_t i = 0; i < COUNT_OF(scope_members); i++)
        json_object_set(source, scope_members[i], json_object_get(scope, scope_members[i]));
    json_object_set_new(sources, id, source);
    row_touch(ledger, "sources", id);
    sum_up(ledger);
    return source;
}

json_t *sources_bind(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *binding = json_object_get(input, "binding");
    if (source_policy(binding) == OBSERVERS_NONE && !is_owners(ledger, binding))
        return REFUSE(fault, FAULT_DENIED,
                      "Only the gadget's owner can bind %s, since nobody else may see what it "
                      "reads.",
                      source_vendor(binding));
    if (introduction_named(ledger->record, record_string(binding, "name")))
        return REFUSE(fault, FAULT_INVALID,
                      "env.%s is one of the agent's gadgets. Choose another name.",
                      record_string(binding, "name"));
    json_t *result = queue_bind(ledger, input, fault);
    if (json_object_get(result, "binding") != binding)
        return result;
    const json_t *source = sources_find(ledger->book, binding);
    if (!source && !(source = sources_add(ledger, binding, fault))) {
        json_decref(result);
        return NULL;
    }
    json_object_set(binding, "source", json_object_get(source, "id"));
    json_object_set_new(result, "spared", sources_cleared_for(ledger, source));
    return result;
}

static bool is_in_use(const struct ledger *ledger, const char *source)
{
    const char *name;
    const json_t *binding;
    json_object_foreach (ledger->bindings, name, binding)
        if (strcmp(record_string(binding, "source"), source) == 0)
            return true;
    return false;
}

/* Observers' entries for a source that is forgotten go at their next verification. */
json_t *sources_unbind(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *result = queue_unbind(ledger, input, fault);
    const char *id = record_string(json_object_get(result, "binding"), "source");
    const json_t *source = book_row(ledger->book, "sources", id);
    if (source && !head_has(source, "read") && !is_in_use(ledger, id)) {
        json_object_del(book_table(ledger->book, "sources"), id);
        row_touch(ledger, "sources", id);
        sum_up(ledger);
    }
    return result;
}

/* ---- Reading ---- */

static json_t *source_of(const struct ledger *ledger, const json_t *input, struct fault *fault)
{
    const json_t *binding = json_object_get(input, "binding");
    const char *name = record_string(binding, "name");
    bool carried = head_has(input, "carried");
    json_t *source = carried ? sources_find(ledger->book, binding)
                             : book_row(ledger->book, "sources", record_string(binding, "source"));
    if (source && (carried || rows_agree(json_object_get(ledger->bindings, name), binding, "id")))
        return source;
    return REFUSE(fault, FAULT_NOT_FOUND, "The binding %s has been removed.", name);
}

/* The binding may have been made through another node, which could not end the sessions here. */
static json_t *mark(struct ledger *ledger, json_t *source)
{
    if (head_has(source, "read"))
        return json_object();
    json_object_set(source, "read", json_true());
    row_touch(ledger, "sources", record_string(source, "id"));
    return json_pack("{so}", "spared", sources_cleared_for(ledger, source));
}

static json_t *again_if_linked(const struct ledger *ledger, const json_t *input)
{
    return links_are_known(ledger->record, json_object_get(input, "links"))
               ? NULL
               : json_pack("{sb}", "again", true);
}

json_t *sources_mark(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *source = source_of(ledger, input, fault);
    json_t *again = source && !head_has(source, "read") ? again_if_linked(ledger, input) : NULL;
    return source && !again ? mark(ledger, source) : again;
}

json_t *sources_submit(struct ledger *ledger, json_t *input, struct fault *fault)
{
    if (head_has(ledger->record, "sharingProhibited"))
        return REFUSE(fault, FAULT_DENIED, LOCKED "submit actions.");
    json_t *result = head_has(input, "wanted") ? sources_mark(ledger, input, fault) : json_object();
    if (head_has(result, "again"))
        return result;
    json_t *head = json_object_get(input, "head");
    if (head_has(ledger->record, "agent"))
        json_object_set(head, "agent", json_object_get(ledger->record, "title"));
    else
        json_object_set_new(head, "agentsPresent", links_agents(ledger->record));
    if (result && json_object_update_new(result, queue_submit(ledger, input, fault)) == 0)
        return result;
    json_decref(result);
    return NULL;
}

/* An array of strings, as an object's names. */
static json_t *set_of(const json_t *list)
{
    json_t *set = json_object(), *text;
    size_t i;
    json_array_foreach (list, i, text)
        json_object_setn_nocheck(set, json_string_value(text), json_string_length(text),
                                 json_true());
    return set;
}

json_t *sources_join_tracked(const json_t *old, const json_t *added)
{
    json_t *all = old ? json_deep_copy(old) : json_array(), *known = set_of(old), *text;
    size_t i, bytes = 0;
    json_array_foreach (added, i, text) {
        if (json_object_getn(known, json_string_value(text), json_string_length(text)))
            continue;
        json_object_setn_nocheck(known, json_string_value(text), json_string_length(text),
                                 json_true());
        json_array_append(all, text);
    }
    json_decref(known);
    json_array_foreach (all, i, text)
        bytes += json_string_length(text);
    if (json_array_size(all) <= TRACKED_MAX && bytes <= TRACKED_BYTES_MAX)
        return all;
    json_decref(all);
    return NULL;
}

json_t *sources_tracked(const json_t *book, const json_t *source)
{
    return json_object_get(book_row(book, "tracked", record_string(source, "id")), "strings");
}

bool sources_would_grow(const json_t *book, const json_t *source, const json_t *item)
{
    if (head_has(source, "overflowed") || head_has(item, "overflowed"))
        return !head_has(source, "overflowed");
    const json_t *old = sources_tracked(book, source);
    json_t *all = sources_join_tracked(old, json_object_get(item, "strings"));
    bool grows = !all || json_array_size(all) > json_array_size(old);
    json_decref(all);
    return grows;
}

bool sources_track(struct ledger *ledger, json_t *source, const json_t *added)
{
    const char *id = record_string(source, "id");
    if (!json_array_size(added) || head_has(source, "overflowed"))
        return true;
    json_t *table = book_table(ledger->book, "tracked");
    const json_t *old = sources_tracked(ledger->book, source);
    json_t *all = sources_join_tracked(old, added);
    if (json_array_size(all) != json_array_size(old) || !all)
        row_touch(ledger, "tracked", id);
    if (all) {
        json_object_set_new(table, id, json_pack("{ssso}", "source", id, "strings", all));
        return true;
    }
    json_object_del(table, id);
    json_object_set(source, "overflowed", json_true());
    row_touch(ledger, "sources", id);
    return false;
}

static bool prohibit(struct ledger *ledger, const json_t *source, struct fault *fault)
{
    if (head_has(ledger->record, "shared") || !is_owners(ledger, source))
        return REFUSE(fault, FAULT_DENIED,
                      "The read was blocked: its data must not be shared, and the gadget is.");
    /* A gadget that an agent has just made has the mark already, but not yet for good. */
    if (json_object_del(ledger->record, "unmerged") == 0 ||
        !head_has(ledger->record, "sharingProhibited")) {
        json_object_set(ledger->record, "sharingProhibited", json_true());
        ledger->record_changed = true;
        json_array_append_new(ledger->events,
                              json_pack("{ssss}", "event", "share.prohibit", "gatekeeper",
                                        record_string(source, "gatekeeper")));
    }
    return true;
}

/*
 * Adds to `barred`, by user, the source's observers who must not see this. False if the gatekeeper
 * should have considered one, and did not.
 */
static bool sort_observers(const struct ledger *ledger, const json_t *source,
                           const json_t *observation, bool fits, json_t *barred)
{
    const json_t *checked_list = json_object_get(observation, "checkedObservers");
    json_t *excluded = set_of(json_object_get(observation, "excludeObservers"));
    json_t *checked = set_of(checked_list), *observer;
    bool must_check = checked_list || source_policy(source) == OBSERVERS_EACH_READ, complete = true;
    const char *user;
    json_object_foreach (book_table(ledger->book, "observers"), user, observer) {
        const char *id = record_string(observer, "id");
        if (!observer_entry(observer, record_string(source, "id")))
            continue;
        if (!fits || head_has(excluded, id))
            json_object_set(barred, user, observer);
        else if (must_check && !head_has(checked, id))
            complete = false;
    }
    json_decref(excluded);
    json_decref(checked);
    return complete;
}

/* NULL if none of them has been admitted. */
static json_t *blockers_among(json_t *barred, const char *source)
{
    json_t *names = json_object(), *observer;
    const char *user;
    json_object_foreach (barred, user, observer)
        if (head_has(observer_entry(observer, source), "admitted"))
            json_object_set(names, user, json_object_get(observer, "name"));
    if (json_object_size(names))
        return names;
    json_decref(names);
    return NULL;
}

/* Their verifications start again, and then take this read into account. */
static json_t *drop_pending(struct ledger *ledger, json_t *barred, const char *source)
{
    json_t *dismissed = json_array(), *observer;
    const char *user;
    json_object_foreach (barred, user, observer) {
        observer_drop(ledger, observer, source, dismissed);
        observer_store(ledger, observer);
    }
    return dismissed;
}

json_t *sources_observe(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const json_t *observation = json_object_get(input, "observation");
    json_t *source = source_of(ledger, input, fault), *result = NULL;
    if (!source || (result = again_if_linked(ledger, input)))
        return result;
    const char *id = record_string(source, "id");
    bool fits = sources_track(ledger, source, json_object_get(observation, "track"));
    json_t *barred = json_object();
    bool complete = sort_observers(ledger, source, observation, fits, barred);
    json_t *blockers = blockers_among(barred, id);
    if (blockers) {
        json_array_clear(ledger->rows);
        result = json_pack("{sosb}", "blockers", blockers, "capped", !fits);
    } else if (!complete) {
        fault_set(fault, FAULT_RETRY, "The read has not been checked for every observer.");
    } else if (!json_is_true(json_object_get(observation, "prohibitAllSharing")) ||
               prohibit(ledger, source, fault)) {
        result = mark(ledger, source);
        json_object_set_new(result, "dismissed", drop_pending(ledger, barred, id));
    }
    json_decref(barred);
    return result;
}

json_t *sources_rehearse(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *result = sources_observe(ledger, input, fault);
    json_array_clear(ledger->rows);
    json_array_clear(ledger->events);
    ledger->record_changed = false;
    json_object_del(result, "spared");
    json_object_del(result, "dismissed");
    return result;
}

/* ---- Leaving ---- */

/* The operator is in nobody's graph. */
static bool has_left(const json_t *input, const json_t *row, const char *name_member)
{
    const json_t *kept = json_object_get(input, "kept");
    const char *user = record_string(row, "user");
    if (!kept)
        return head_has(json_object_get(input, "lost"), user);
    return !head_has(kept, user) && strcmp(record_string(row, name_member), USER_OPERATOR) != 0;
}

static void evict_observer(struct ledger *ledger, json_t *observer, json_t *dismissed)
{
    json_t *entries = json_copy(json_object_get(observer, "entries")), *entry;
    const char *source;
    json_object_foreach (entries, source, entry)
        observer_drop(ledger, observer, source, dismissed);
    json_decref(entries);
    json_object_clear(json_object_get(observer, "choices"));
    observer_record(ledger, "observer.remove", observer, NULL);
    observer_store(ledger, observer);
}

/* So that sharing the gadget with their user again does not bring them back. */
static void evict_agents(struct ledger *ledger, const json_t *input)
{
    json_t *agents = json_object_get(ledger->record, "agents"), *row;
    const char *id;
    void *next;
    json_object_foreach_safe(agents, next, id, row)
    {
        if (has_left(input, row, "userName"))
            json_object_del(record_table(ledger, "agents"), id);
    }
}

json_t *sources_evict(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *evicted = json_object(), *dismissed = json_array(), *unbound = json_array(), *row;
    json_t *result =
        json_pack("{sososo}", "evicted", evicted, "dismissed", dismissed, "unbound", unbound);
    json_t *observers = json_copy(book_table(ledger->book, "observers"));
    json_t *bindings = json_copy(ledger->bindings);
    const char *key;
    json_object_foreach (observers, key, row) {
        if (!has_left(input, row, "name"))
            continue;
        json_object_set(evicted, key, json_true());
        evict_observer(ledger, row, dismissed);
    }
    json_object_foreach (bindings, key, row) {
        if (!json_is_true(json_object_get(input, "unbind")) || !has_left(input, row, "userName"))
            continue;
        json_object_set_new(input, "name", json_string(key));
        json_t *removal = sources_unbind(ledger, input, fault);
        json_array_append(unbound, row);
        json_object_set(result, "names", json_object_get(removal, "names"));
        json_decref(removal);
    }
    json_decref(observers);
    json_decref(bindings);
    if (json_is_true(json_object_get(input, "unbind")))
        evict_agents(ledger, input);
    return result;
}

json_t *sources_clear(struct ledger *ledger, json_t *input, struct fault *fault)
{
    if (!links_are_known(ledger->record, NULL))
        return REFUSE(fault, FAULT_UNAVAILABLE, "The agent still has a gadget open. Try again.");
    json_t *sources = book_table(ledger->book, "sources"), *dismissed = json_array(), *row;
    json_t *observers = json_copy(book_table(ledger->book, "observers"));
    const char *key;
    void *next;
    json_object_foreach (observers, key, row)
        evict_observer(ledger, row, dismissed);
    json_decref(observers);
    json_object_foreach_safe(sources, next, key, row)
    {
        row_touch(ledger, "sources", key);
        row_touch(ledger, "tracked", key);
        json_object_del(row, "read");
        json_object_del(row, "overflowed");
        if (!is_in_use(ledger, key))
            json_object_del(sources, key);
    }
    json_object_del(ledger->record, "sharingProhibited");
    sum_up(ledger);
    json_array_append_new(ledger->events, json_pack("{ss}", "event", "agent.clear"));
    return json_pack("{so}", "dismissed", dismissed);
}

static void lapse(struct ledger *ledger, json_t *observer, const char *source, json_t *result)
{
    json_t *entry = observer_entry(observer, source);
    json_object_set(json_object_get(result, "evicted"), record_string(observer, "user"),
                    json_true());
    if (head_has(entry, "admitted"))
        json_object_set(entry, "lapsed", json_true());
    else
        observer_drop(ledger, observer, source, json_object_get(result, "dismissed"));
    observer_store(ledger, observer);
}

json_t *sources_lapse(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const json_t *scope = json_object_get(input, "scope");
    json_t *result = json_pack("{s{}s[]}", "evicted", "dismissed"), *source, *observer;
    json_t *names = set_of(json_object_get(input, "names"));
    json_t *observers = json_copy(book_table(ledger->book, "observers"));
    const char *id, *user;
    json_object_foreach (book_table(ledger->book, "sources"), id, source) {
        if (!rows_agree(source, scope, "user") || !rows_agree(source, scope, "gatekeeper") ||
            !rows_agree(json_object_get(source, "resource"), json_object_get(scope, "resource"),
                        "url"))
            continue;
        json_object_foreach (observers, user, observer)
            if (head_has(names, record_string(observer, "name")) && observer_entry(observer, id))
                lapse(ledger, observer, id, result);
    }
    json_decref(observers);
    json_decref(names);
    return result;
}

/* ---- The ways out ---- */

bool sources_let_out(const json_t *book, const json_t *binding, struct fault *fault)
{
    const json_t *observer = book_row(book, "observers", record_string(binding, "user")), *source;
    const char *name = record_string(binding, "userName"), *id;
    json_object_foreach (book_table(book, "sources"), id, source) {
        if (!head_has(source, "read") || rows_agree(source, binding, "user") ||
            entry_is_current(observer_entry(observer, id)) || strcmp(name, USER_OPERATOR) == 0)
            continue;
        return REFUSE(fault, FAULT_UNVERIFIED,
                      "The binding %s is paused until %s opens the gadget and is verified with %s.",
                      record_string(binding, "name"), name, source_vendor(source));
    }
    return true;
}

bool sources_let_read(const json_t *record, const json_t *binding, struct fault *fault)
{
    const struct gatekeeper *gatekeeper = gatekeeper_of(binding);
    return !head_has(record, "sharingProhibited") ||
           (gatekeeper && !gatekeeper->reads_carry_data) ||
           REFUSE(fault, FAULT_DENIED, LOCKED "read through %s: a request can carry data.",
                  source_vendor(binding));
}
