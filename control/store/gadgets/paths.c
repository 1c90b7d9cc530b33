#include "store/gadgets/paths.h"

#include "store/gadgets/cache.h"

enum { ROWS_MAX = 100 * 1000 }; /* of about 250 bytes */

struct arrival {
    struct person *person; /* or NULL */
    struct grants grants;
};

struct paths {
    struct pool *pool;
    int64_t version;
    size_t size;
    struct index *arrivals; /* by user */
    struct grants to_groups;
    struct people people;
    size_t rows;
};

static struct cache cache = { LIST_OF(cache.by_use), .rows_max = ROWS_MAX };

static struct arrival *arrival_of(struct paths *paths, const char *user)
{
    struct arrival *arrival = index_get(paths->arrivals, user);
    if (arrival)
        return arrival;
    arrival = pool_alloc(paths->pool, sizeof *arrival);
    index_put(paths->arrivals, pool_text(paths->pool, user), arrival);
    paths->rows++;
    return arrival;
}

static void add_step(struct paths *paths, const struct grant *grant, const char *user)
{
    struct pool *pool = paths->pool;
    struct grants *steps = user ? &arrival_of(paths, user)->grants : &paths->to_groups;
    ARRAY_ADD(pool, *steps,
              RECORD_NEW(pool, grant, .by = pool_text(pool, grant->by), .role = grant->role,
                         .user = pool_text(pool, user),
                         .group = user ? NULL : pool_text(pool, grant->group)));
    paths->rows++;
}

struct paths *paths_keep(struct graph *graph, size_t size)
{
    struct pool *pool = pool_new();
    struct paths *paths = POOL_NEW(pool, struct paths, pool, graph->gadget->shares_version, size,
                                   .arrivals = index_new(pool));
    FOR_EACH (person, graph->people)
        arrival_of(paths, person->user)->person =
            ARRAY_ADD(pool, paths->people,
                      RECORD_NEW(pool, person, .user = pool_text(pool, person->user),
                                 .name = pool_text(pool, person->name), .role = person->role));
    FOR_EACH (grant, graph->grants) {
        if (grant->user || grant->group)
            add_step(paths, grant, grant->user);
        FOR_EACH (guest, grant->guests)
            if (guest->admitted)
                add_step(paths, grant, guest->user);
    }
    cache_put(&cache, graph->gadget->id, pool, paths, paths->rows);
    pool_hold(graph->gadget->pool, pool);
    pool_unref(pool);
    return paths;
}

struct paths *paths_find(const struct gadget *gadget)
{
    struct paths *paths = cache_get(&cache, gadget->id);
    return paths && paths->version == gadget->shares_version ? KEEP(gadget, paths) : NULL;
}

size_t paths_size(const struct paths *paths)
{
    return paths->size;
}

struct graph *paths_ends(const struct paths *paths, struct pool *pool)
{
    return RECORD_NEW(pool, graph, .grants = paths->to_groups, .people = paths->people);
}

/* Anybody may be in a group, so every grant to one counts. The grants are also the queue. */
struct graph *paths_to(const struct paths *paths, struct pool *pool, const char *user)
{
    struct graph *graph = RECORD_NEW(pool, graph, .grants = ARRAY_COPY(pool, paths->to_groups));
    struct index *seen = index_new(pool);
    for (size_t next = 0; user;
         user = next < graph->grants.count ? graph->grants.at[next++]->by : NULL) {
        const struct arrival *arrival = index_get(paths->arrivals, user);
        if (!arrival || index_get(seen, user))
            continue;
        index_put(seen, user, arrival);
        if (arrival->person)
            ARRAY_ADD(pool, graph->people, arrival->person);
        FOR_EACH (grant, arrival->grants)
            ARRAY_ADD(pool, graph->grants, grant);
    }
    return graph;
}
