#include "kernel/api/readers.h"

#include <stdlib.h>

#include "kernel/accounts/resolve.h"
#include "kernel/api/handlers.h"
#include "kernel/core/audit.h"
#include "kernel/core/users.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/sharing/walk.h"
#include "rpc/json.h"
#include "store/users/readers.h"

enum { READERS_MAX = 1000 };

static bool names_include(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (span_is(value_span(json_array_get(names, i)), name))
            return true;
    return false;
}

struct inquiry {
    char *name;
    value_cb *done;
    void *arg;
};

static void include_got_names(void *arg, const struct fault *fault, json_t *names)
{
    struct inquiry *op = arg;
    op->done(op->arg, fault, fault ? NULL : json_boolean(names_include(names, op->name)));
    free(op->name);
    free(op);
}

void readers_include(const json_t *scope, const char *name, value_cb *done, void *arg)
{
    struct inquiry *op = xmalloc(sizeof *op);
    *op = (struct inquiry){ xstrdup(name), done, arg };
    store_get_readers(scope, include_got_names, op);
}

/* A listing or, with `names`, a change. */
struct naming {
    struct call *call;
    json_t *names, *scope, *dropped;
};

static void naming_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct naming *naming = arg;
    call_finish(naming->call, fault, naming->names ? naming->names : value);
    json_decref(naming->names);
    json_decref(naming->scope);
    json_decref(naming->dropped);
    free(naming);
}

static bool lapse_dropped(void *arg, const json_t *record, value_cb *next, void *walk)
{
    const struct naming *naming = arg;
    if (!head_has(json_object_get(record, "sourceUsers"), naming->call->who->user))
        return false;
    aftermath_run(NULL, record_string(record, "id"), sources_lapse,
                  json_pack("{sOsOso}", "scope", naming->scope, "names", naming->dropped, "wanted",
                            sources_wanted(NULL)),
                  next, walk);
    return true;
}

static void naming_stored(void *arg, const struct fault *fault, json_t *old)
{
    struct naming *naming = arg;
    naming->dropped = json_array();
    json_t *name;
    size_t i;
    json_array_foreach (old, i, name)
        if (!names_include(naming->names, json_string_value(name)))
            json_array_append(naming->dropped, name);
    if (fault || !json_array_size(naming->dropped))
        naming_finish(naming, fault, NULL);
    else
        walk_gadgets(naming->call->who->user, lapse_dropped, naming_finish, naming);
}

static void naming_resolved(void *arg, const struct fault *fault, json_t *scope)
{
    struct naming *naming = arg;
    struct fault own;
    if (!fault && source_policy(scope) != OBSERVERS_NAMED)
        fault = fault_set(&own, FAULT_INVALID, "A resource of %s has no list of readers.",
                          source_vendor(scope));
    if (fault) {
        naming_finish(naming, fault, NULL);
    } else if (!naming->names) {
        store_get_readers(scope, naming_finish, naming);
    } else {
        json_t *entry = audit_entry(naming->call->who, "readers.set", NULL);
        json_object_set(entry, "url", json_object_get(json_object_get(scope, "resource"), "url"));
        json_object_set(entry, "readers", naming->names);
        naming->scope = json_incref(scope);
        store_set_readers(scope, naming->names, entry, naming_stored, naming);
        json_decref(entry);
    }
}

/* Takes `names`. */
static void naming_start(struct call *call, const json_t *url, json_t *names)
{
    struct naming *naming = xmalloc(sizeof *naming);
    *naming = (struct naming){ .call = call, .names = names };
    scope_resolve(call->who, value_span(url), SPAN(""), SPAN(""), naming_resolved, naming);
}

/* In their normal form, once each; or NULL, with `fault`. */
static json_t *names_check(const json_t *given, struct fault *fault)
{
    if (json_array_size(given) > READERS_MAX)
        return REFUSE(fault, FAULT_LIMIT, "A resource can have at most %d readers.", READERS_MAX);
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        char *name = name_fold(value_span(json_array_get(given, i)), "A user's name", fault);
        if (!name) {
            json_decref(names);
            return NULL;
        }
        if (!names_include(names, name))
            json_array_append_new(names, json_string(name));
        free(name);
    }
    return names;
}

void api_set_readers(struct call *call, json_t *const argv[])
{
    struct fault fault;
    json_t *names = names_check(argv[1], &fault);
    if (names)
        naming_start(call, argv[0], names);
    else
        call_finish(call, &fault, NULL);
}

void api_list_readers(struct call *call, json_t *const argv[])
{
    naming_start(call, argv[0], NULL);
}
