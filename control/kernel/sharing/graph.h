/* Who has what role in a graph of grants. No I/O. */
#ifndef COS_KERNEL_SHARING_GRAPH_H
#define COS_KERNEL_SHARING_GRAPH_H

#include "store/records/grant.h"

struct reached {
    const char *user, *name; /* the name is empty if the graph does not know it */
    enum role role;
    const struct grant *grant; /* the last on their best path; NULL for the owner */
};
ARRAY(reacheds, struct reached);

/* All who can be reached from the owner, who is the first. It is in the graph's pool. */
struct reach {
    struct pool *pool;
    struct graph *graph;
    struct reacheds all;
    struct index *by_user;
};

/*
 * A path gives its lowest role, and a person has the best of their paths. Nobody but the owner is
 * reached while suspended. A group leads to those whose standings have it.
 */
struct reach *graph_reach(struct graph *graph);

struct reached *reach_find(const struct reach *reach, const char *user); /* or NULL */
enum role reach_role(const struct reach *reach, const char *user);

/* When the first membership that a grant names expires, or 0. */
int64_t graph_expiry(const struct graph *graph);

/* Empty if the graph does not know them. */
const char *graph_name(struct graph *graph, const char *user);

#endif
