#include "store/records/ledger.h"

#include <stdlib.h>

#include "loop/report.h"

static void need(bool loaded, const char *what)
{
    if (loaded)
        return;
    report("a ledger's %s were read without having been loaded", what);
    abort();
}

struct bindings *ledger_bindings(struct ledger *ledger)
{
    need(ledger->wanted.tables & WANT_QUEUE, "bindings");
    return &ledger->tables.bindings;
}

struct actions *ledger_open_actions(struct ledger *ledger)
{
    need(ledger->wanted.tables & WANT_QUEUE, "open actions");
    FOR_EACH (action, ledger->tables.shared)
        ARRAY_ADD(ledger->pool, ledger->tables.open,
                  pool_copy(ledger->pool, action, sizeof *action))
            ->pool = ledger->pool;
    ledger->tables.shared.count = 0;
    return &ledger->tables.open;
}

struct sources *ledger_sources(struct ledger *ledger)
{
    need(ledger->wanted.tables & WANT_SOURCES, "sources");
    return &ledger->tables.sources;
}

struct observers *ledger_observers(struct ledger *ledger)
{
    need(ledger->wanted.tables & WANT_OBSERVERS, "observers");
    return &ledger->tables.observers;
}

struct agent_requests *ledger_requests(struct ledger *ledger)
{
    need(ledger->wanted.tables & WANT_REQUESTS, "requests");
    return &ledger->tables.requests;
}

struct binding *ledger_binding(struct ledger *ledger, const char *name)
{
    return ARRAY_FIND(*ledger_bindings(ledger), name, name);
}

struct source *ledger_source(struct ledger *ledger, const char *id)
{
    return ARRAY_FIND(*ledger_sources(ledger), id, id);
}

struct observer *ledger_observer(struct ledger *ledger, const char *user)
{
    need(ledger->wanted.tables & WANT_OBSERVERS || text_equal(ledger->wanted.observer, user) ||
             texts_have(&ledger->wanted.others, user),
         "observers");
    return ARRAY_FIND(ledger->tables.observers, user, user);
}

bool ledger_has_tracked(const struct ledger *ledger, const char *key)
{
    return ledger->wanted.tables & WANT_TRACKED || texts_have(&ledger->wanted.tracked, key);
}

struct tracked *ledger_tracked(struct ledger *ledger, const char *key)
{
    need(ledger_has_tracked(ledger, key), "tracked reads");
    return ARRAY_FIND(ledger->tables.tracked, key, key);
}

static struct action *find_action(const struct actions *actions, int64_t id)
{
    FOR_EACH (action, *actions)
        if (action->id == id)
            return action;
    return NULL;
}

const struct actions *ledger_peek_actions(struct ledger *ledger)
{
    return ledger->tables.shared.count ? &ledger->tables.shared : ledger_open_actions(ledger);
}

struct action *ledger_action(struct ledger *ledger, int64_t id)
{
    struct action *action = find_action(ledger_open_actions(ledger), id);
    return action ? action : find_action(&ledger->tables.closed, id);
}

void ledger_set_open(struct ledger *ledger, struct action *action, bool open)
{
    struct actions *from = open ? &ledger->tables.closed : &ledger->tables.open;
    struct actions *to = open ? &ledger->tables.open : &ledger->tables.closed;
    ARRAY_REMOVE(*from, action);
    ARRAY_ADD(ledger->pool, *to, action);
    if (open)
        ARRAY_SORT(*to, id);
}

struct event *ledger_log(struct ledger *ledger, struct event event)
{
    return ARRAY_ADD(ledger->pool, ledger->events, pool_copy(ledger->pool, &event, sizeof event));
}

json_t *ledger_binding_names(struct ledger *ledger)
{
    json_t *names = pool_take(ledger->pool, json_array());
    FOR_EACH (binding, *ledger_bindings(ledger))
        json_array_append_new(names, json_string(binding->name));
    return names;
}
