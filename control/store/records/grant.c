#include "store/records/grant.h"

static const struct field guest_fields[] = {
    FIELD(guest, WHOLE_VALUE, admitted),
};
DEFINE_RECORD(guest, offsetof(struct guest, user));

static const struct field grant_fields[] = {
    FIELD(grant, "by", by, ALWAYS),
    FIELD(grant, "created", created),
    FIELD(grant, "user", user),
    FIELD(grant, "group", group),
    ENUM_FIELD(grant, "role", role, role_names, ALWAYS),
    FIELD(grant, "expires", expires),
    FIELD(grant, "uses", uses),
    FIELD(grant, "link", link),
    FIELD(grant, "hash", hash),
    FIELD(grant, "used", used),
    NESTED_FIELD(grant, "guests", guests, FIELD_MAP, guest),
};
DEFINE_RECORD(grant, 0);

static const struct field person_fields[] = {
    FIELD(person, "name", name, ALWAYS),
    ENUM_FIELD(person, "role", role, role_names),
};
DEFINE_RECORD(person, offsetof(struct person, user));

static const struct field standing_fields[] = {
    FIELD(standing, "groups", groups),
    FIELD(standing, "expires", expires),
};
DEFINE_RECORD(standing, 0);

static const struct field graph_fields[] = {
    NESTED_FIELD(graph, "grants", grants, FIELD_LIST, grant, ALWAYS),
    NESTED_FIELD(graph, "people", people, FIELD_MAP, person, ALWAYS),
};
DEFINE_RECORD(graph, 0);

struct person *graph_person(struct graph *graph, const char *user)
{
    if (!graph->people_by_user) {
        graph->people_by_user = index_new(graph->pool);
        FOR_EACH (person, graph->people)
            index_put(graph->people_by_user, person->user, person);
    }
    return index_get(graph->people_by_user, user);
}

struct person *graph_add_person(struct graph *graph, const char *user, const char *name)
{
    struct person *person = graph_person(graph, user);
    if (!person) {
        person = RECORD_NEW(graph->pool, person, .user = user, .name = name);
        ARRAY_ADD(graph->pool, graph->people, person);
        index_put(graph->people_by_user, user, person);
    }
    return person;
}

void graph_remove_person(struct graph *graph, const char *user)
{
    ARRAY_REMOVE(graph->people, graph_person(graph, user));
    index_put(graph->people_by_user, user, NULL);
}

bool standing_has_group(const struct standing *standing, const char *group)
{
    return json_is_true(json_object_get(standing->groups, group));
}
