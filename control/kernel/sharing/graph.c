#include "kernel/sharing/graph.h"

#include "store/redis/query.h"

enum role role_of(const json_t *record)
{
    enum role role = ROLE_OWNER;
    while (role && strcmp(record_string(record, "role"), role_names[role]) != 0)
        role--;
    return role;
}

struct search {
    json_t *standings;
    json_t *made_by; /* {ID: [grant]} */
    json_t *reach;
    json_t *order;  /* the ids in `reach`, which is also the queue */
    json_t *groups; /* those already followed */
};

static void arrive(struct search *search, const char *user, enum role role, json_t *grant)
{
    if (json_object_get(search->reach, user) ||
        (grant && json_object_get(json_object_get(search->standings, user), "suspended")))
        return;
    json_object_set_new(search->reach, user,
                        json_pack("{sssO*}", "role", role_name(role), "grant", grant));
    json_array_append_new(search->order, json_string(user));
}

static void follow(struct search *search, json_t *grant, enum role role)
{
    const char *user = record_string(grant, "user"), *group = record_string(grant, "group");
    const json_t *each;
    if (*user)
        arrive(search, user, role, grant);
    json_object_foreach (json_object_get(grant, "guests"), user, each)
        if (json_is_true(each))
            arrive(search, user, role, grant);
    if (!*group || json_object_get(search->groups, group))
        return;
    json_object_set(search->groups, group, json_true());
    json_object_foreach (search->standings, user, each)
        if (json_object_get(json_object_get(each, "groups"), group))
            arrive(search, user, role, grant);
}

json_t *graph_reach(const json_t *graph)
{
    struct search search = { json_object_get(graph, "standings"), json_object(), json_object(),
                             json_array(), json_object() };
    size_t i;
    json_t *grant;
    json_array_foreach (json_object_get(graph, "grants"), i, grant) {
        const char *by = record_string(grant, "by");
        if (!json_object_get(search.made_by, by))
            json_object_set_new(search.made_by, by, json_array());
        json_array_append(json_object_get(search.made_by, by), grant);
    }
    arrive(&search, record_string(json_object_get(graph, "record"), "owner"), ROLE_OWNER, NULL);

    /* All builders are found before anyone else, so the first path to a person is their best. */
    for (enum role role = ROLE_BUILD; role; role--) {
        for (size_t next = 0; next < json_array_size(search.order); next++) {
            const char *by = json_string_value(json_array_get(search.order, next));
            json_array_foreach (json_object_get(search.made_by, by), i, grant)
                if (role_of(grant) >= role)
                    follow(&search, grant, role);
        }
    }
    json_decref(search.made_by);
    json_decref(search.order);
    json_decref(search.groups);
    return search.reach;
}

int64_t graph_expiry(const json_t *graph)
{
    int64_t first = 0;
    size_t i;
    const json_t *grant, *standing;
    json_array_foreach (json_object_get(graph, "grants"), i, grant) {
        const char *group = record_string(grant, "group"), *user;
        json_object_foreach (*group ? json_object_get(graph, "standings") : NULL, user, standing)
            if (json_object_get(json_object_get(standing, "groups"), group) &&
                (!first || record_integer(standing, "expires") < first))
                first = record_integer(standing, "expires");
    }
    return first;
}

const char *graph_name(const json_t *graph, const char *user)
{
    const json_t *record = json_object_get(graph, "record");
    if (strcmp(user, record_string(record, "owner")) == 0)
        return record_string(record, "ownerName");
    return record_string(json_object_get(json_object_get(graph, "people"), user), "name");
}
