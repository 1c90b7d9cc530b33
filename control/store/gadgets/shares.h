/*
 * A gadget's graph of grants. Nothing here checks who is asking. A graph is passed around as:
 *
 *   record      the gadget's. It has `shared` while there is any grant, and `sharesVersion`, which
 *               rises with each change here. So to watch the record is to watch the graph.
 *   grants      [{by, role, created, and one of user, group, link}]. A link also has `hash`,
 *               `expires`?, `uses`?, `used`, and `guests`: {ID: true, or false if barred}.
 *   people      {ID: {name, role?}}: all whom a grant names, and the members of groups who have
 *               come in. `role` is as of the last change, and decides nothing.
 *   standings   those of store/users/standings.h; read with the rest, and not stored here
 */
#ifndef COS_STORE_GADGETS_SHARES_H
#define COS_STORE_GADGETS_SHARES_H

#include "store/redis/store.h"

/*
 * Gives the graph, or `fault_no_gadget`. With a `visitor`, which is {user, name}, the standings are
 * only those on which the visitor's role depends.
 */
void shares_load(const char *gadget, const json_t *visitor, value_cb *done, void *arg);

/*
 * Edits `graph`, and returns a new array of audit entries; if that is empty, nothing is written. Or
 * returns NULL, with `fault`. It may be called again, with a newer graph.
 */
typedef json_t *shares_decide_fn(json_t *graph, void *arg, struct fault *fault);

/* Gives the graph as `decide` left it. `visitor`, or NULL, has a standing besides the people. */
void shares_change(const char *gadget, const json_t *visitor, shares_decide_fn *decide,
                   value_cb *done, void *arg);

/* For a gadget that has been deleted; `stored` is what KEY_SHARES held, or NULL. */
void shares_remove_hints(const json_t *record, json_t *stored);

/* Tells all whose lists name the gadget of `what` (store/nodes/changes.h). `stored` is as above. */
void shares_tell_lists(const json_t *record, json_t *stored, unsigned what);

/* Adds commands that put the gadget in the lists of all whom its `stored` graph names. */
void shares_add_hints(struct query *query, const json_t *record, json_t *stored);

#endif
