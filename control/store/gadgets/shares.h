/* A gadget's graph of grants (store/records/grant.h). Nothing here checks who is asking. */
#ifndef COS_STORE_GADGETS_SHARES_H
#define COS_STORE_GADGETS_SHARES_H

#include "op/op.h"
#include "store/records/grant.h"
#include "store/records/user.h"
#include "store/redis/query.h"

OP_RESULT(graph, struct graph);

/* Gives the graph, or `fault_no_gadget`. `asker` is a user's id, or NULL; each has one of these, or
 * one change, at a time. */
void shares_load(const char *gadget, const char *asker, graph_cb *done, void *arg);

/*
 * Gives only the part on which the visitor's role depends (paths.h), as of `gadget` or later. That
 * is one round trip, unless this node has yet to read that version of the graph.
 */
void shares_load_for(struct gadget *gadget, const struct user *visitor, graph_cb *done, void *arg);

/*
 * Edits `graph`, and sets `entry` to the audit entry; with none, nothing is written. It may be
 * called again, with a newer graph. False, with `fault`, to refuse.
 */
typedef bool shares_decide_fn(struct graph *graph, void *arg, json_t **entry, struct fault *fault);

/*
 * Gives the graph as `decide` left it. `visitor`, or NULL, has a standing besides the people.
 */
void shares_change(const char *gadget, const char *asker, const struct user *visitor,
                   shares_decide_fn *decide, graph_cb *done, void *arg);

/*
 * These two are about the lists of the owner and of all whom `graph`, if any, names. The second
 * finds those of a shared gadget by itself.
 */
void shares_add_hints(struct query *query, const char *command, const struct gadget *gadget,
                      const struct graph *graph);
void shares_tell_lists(const struct gadget *gadget, const struct graph *graph, unsigned what);

#endif
