/*
 * The legal changes to a graph (store/gadgets/shares.h). No I/O.
 *
 * A grant outlives its maker's access: it gives nothing meanwhile, and works again if they return.
 */
#ifndef COS_KERNEL_SHARING_EDITS_H
#define COS_KERNEL_SHARING_EDITS_H

#include <stdbool.h>

#include "data/fault.h"
#include "kernel/sharing/graph.h"

enum { GRANTS_MAX = 1000, GROUP_GRANTS_MAX = 100, PEOPLE_MAX = 2000, GUESTS_MAX = 2000 };

struct edit {
    json_t *graph;
    const json_t *reach;     /* before the edit */
    const char *user, *name; /* who is asking; the operator asks as the owner */
    json_t *input;
    int64_t now;

    /* Set by the edit. */
    json_t *event; /* what to audit; NULL if nothing has changed */
    bool narrowed; /* some path may now give less */
};

/* After a failure, with `fault`, the graph counts for nothing. */
typedef bool edit_fn(struct edit *edit, struct fault *fault);

/* In each input, a target is {user, name}, {group} or {link}. */
edit_fn edit_grant;    /* a target with `role`; a link with `hash`, `expires`? and `uses`? too */
edit_fn edit_remove;   /* a target */
edit_fn edit_leave;    /* nothing */
edit_fn edit_redeem;   /* {hash} */
edit_fn edit_enter;    /* nothing: puts a member of a group among the people */
edit_fn edit_transfer; /* {from, user, name}; does nothing unless `from` is the owner */

/*
 * After any edit: notes each person's role, and forgets those with no role whom no grant names.
 * Adds to `lost`, as {ID: name}, those who had a role at the last change and have none. True if any
 * role has changed.
 */
bool graph_settle(json_t *graph, const json_t *reach, json_t *lost);

/* False, with `fault`, if the graph is past a limit. */
bool graph_fits(const json_t *graph, struct fault *fault);

/* The one answer to a key that is wrong, has been revoked, or is for no gadget. */
extern const struct fault fault_no_link;

#endif
