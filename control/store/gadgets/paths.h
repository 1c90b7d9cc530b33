/*
 * The part of a gadget's graph on which one person's role depends. A node keeps the grants by whom
 * they lead to, for as long as the gadget's `shares_version` stays the same. Standings are not
 * kept.
 */
#ifndef COS_STORE_GADGETS_PATHS_H
#define COS_STORE_GADGETS_PATHS_H

#include "store/records/grant.h"

struct paths;

/* For a whole graph, which is stored in `size` bytes. Each result lasts as long as the gadget's
 * pool. */
struct paths *paths_keep(struct graph *graph, size_t size);
struct paths *paths_find(const struct gadget *gadget); /* or NULL */
size_t paths_size(const struct paths *paths);

/*
 * A graph with the grants that could lead from the owner to `user`, and the people whom they name.
 * A link's guest has a grant of their own. It must not be changed.
 */
struct graph *paths_to(const struct paths *paths, struct pool *pool, const char *user);

/* The same, with all the people, and the grants to groups. */
struct graph *paths_ends(const struct paths *paths, struct pool *pool);

#endif
