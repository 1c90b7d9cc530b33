#include "kernel/sharing/graph.h"

struct search {
    struct reach *reach; /* whose `all` is also the queue */
    struct index *suspended;
    struct texts groups; /* those already followed */
};

struct reached *reach_find(const struct reach *reach, const char *user)
{
    return index_get(reach->by_user, user);
}

enum role reach_role(const struct reach *reach, const char *user)
{
    const struct reached *reached = reach_find(reach, user);
    return reached ? reached->role : ROLE_NONE;
}

static void arrive(struct search *search, const char *user, enum role role,
                   const struct grant *grant)
{
    struct reach *reach = search->reach;
    if (reach_find(reach, user) || (grant && index_get(search->suspended, user)))
        return;
    struct reached *reached =
        POOL_NEW(reach->pool, struct reached, user, graph_name(reach->graph, user), role, grant);
    index_put(reach->by_user, user, reached);
    ARRAY_ADD(reach->pool, reach->all, reached);
}

static void follow(struct search *search, const struct grant *grant, enum role role)
{
    if (grant->user)
        arrive(search, grant->user, role, grant);
    FOR_EACH (guest, grant->guests)
        if (guest->admitted)
            arrive(search, guest->user, role, grant);
    if (!grant->group || texts_have(&search->groups, grant->group))
        return;
    texts_add(search->reach->pool, &search->groups, grant->group);
    FOR_EACH (standing, search->reach->graph->standings)
        if (standing_has_group(standing, grant->group))
            arrive(search, standing->user, role, grant);
}

struct reach *graph_reach(struct graph *graph)
{
    struct pool *pool = graph->pool;
    struct reach *reach = POOL_NEW(pool, struct reach, pool, graph, .by_user = index_new(pool));
    struct search search = { reach, .suspended = index_new(pool) };
    FOR_EACH (standing, graph->standings)
        if (standing->suspended)
            index_put(search.suspended, standing->user, standing);
    struct index *made_by = index_new(pool);
    FOR_EACH (grant, graph->grants) {
        struct grants *made = index_get(made_by, grant->by);
        if (!made)
            index_put(made_by, grant->by, made = pool_alloc(pool, sizeof *made));
        ARRAY_ADD(pool, *made, grant);
    }

    arrive(&search, graph->gadget->owner, ROLE_OWNER, NULL);
    /* All builders are found before anyone else, so the first path to a person is their best. */
    for (enum role role = ROLE_BUILD; role; role--) {
        for (size_t next = 0; next < reach->all.count; next++) {
            const struct grants *made = index_get(made_by, reach->all.at[next]->user);
            for (size_t i = 0; made && i < made->count; i++)
                if (made->at[i]->role >= role)
                    follow(&search, made->at[i], role);
        }
    }
    return reach;
}

int64_t graph_expiry(const struct graph *graph)
{
    int64_t first = 0;
    FOR_EACH (grant, graph->grants) {
        if (!grant->group)
            continue;
        FOR_EACH (standing, graph->standings)
            if (standing_has_group(standing, grant->group) && (!first || standing->expires < first))
                first = standing->expires;
    }
    return first;
}

const char *graph_name(struct graph *graph, const char *user)
{
    if (text_equal(user, graph->gadget->owner))
        return graph->gadget->owner_name;
    const struct person *person = graph_person(graph, user);
    return person ? person->name : "";
}
