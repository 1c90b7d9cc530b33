/*
 * The legal changes to a graph of grants. No I/O.
 *
 * A grant outlives its maker's access: it gives nothing meanwhile, and works again if they return.
 */
#ifndef COS_KERNEL_SHARING_EDITS_H
#define COS_KERNEL_SHARING_EDITS_H

#include <stdbool.h>

#include "kernel/sharing/graph.h"
#include "store/records/event.h"

enum { GRANTS_MAX = 1000, GROUP_GRANTS_MAX = 100, PEOPLE_MAX = 2000, GUESTS_MAX = 2000 };

/* What is asked for. A target is a user with their name, a group or a link. */
struct edit_input {
    const char *user, *name, *group, *link;
    enum role role;
    const char *hash; /* of a link's key */
    int64_t expires, uses;
    const char *from; /* the owner to be replaced */
};

struct edit {
    struct graph *graph;
    const struct reach *reach; /* before the edit */
    const char *user, *name;   /* who is asking; the operator asks as the owner */
    struct edit_input input;
    int64_t now;

    /* Set by the edit. */
    struct event event; /* it has no name if nothing has changed */
    bool narrowed;      /* some path may now give less */
};

/* After a failure, with `fault`, the graph counts for nothing. */
typedef bool edit_fn(struct edit *edit, struct fault *fault);

edit_fn edit_grant;    /* a target and a role; for a link, its hash and limits too */
edit_fn edit_remove;   /* a target */
edit_fn edit_leave;    /* nothing */
edit_fn edit_redeem;   /* a hash */
edit_fn edit_enter;    /* nothing: puts a member of a group among the people */
edit_fn edit_transfer; /* a user and `from`; does nothing unless that is the owner */

/*
 * After any edit: notes each person's role, and forgets those with no role whom no grant names.
 * Adds to `lost` those who had a role at the last change and have none. True if any role changed.
 */
bool graph_settle(const struct reach *reach, struct texts *lost);

/* False, with `fault`, if the graph is past a limit. */
bool graph_fits(const struct graph *graph, struct fault *fault);

/* The one answer to a key that is wrong, has been revoked, or is for no gadget. */
extern const struct fault fault_no_link;

#endif
