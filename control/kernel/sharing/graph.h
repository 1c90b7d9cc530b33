/* Who has what role in a graph (store/gadgets/shares.h). No I/O. */
#ifndef COS_KERNEL_SHARING_GRAPH_H
#define COS_KERNEL_SHARING_GRAPH_H

#include <jansson.h>
#include <stdint.h>

#include "store/records/role.h"

/* The `role` of a grant, a person, or what gadget_open() gave. ROLE_NONE for NULL. */
enum role role_of(const json_t *record);

/*
 * A new object, {ID: {role, grant?}}, of all who can be reached from the owner. A path gives its
 * lowest role, and a person has the best of their paths; `grant` is that path's last. Nobody but
 * the owner is reached while suspended. A group leads to those whose standings have it.
 */
json_t *graph_reach(const json_t *graph);

/* When the first membership that a grant names expires, or 0. */
int64_t graph_expiry(const json_t *graph);

/* Empty if the graph does not know them. */
const char *graph_name(const json_t *graph, const char *user);

#endif
