/*
 * Reading and changing a ledger (store/records/ledger.h). Every change is one watched transaction
 * on all of it, so it is decided on the state that it replaces, whichever tab or node asks. On one
 * node a gadget's changes run one at a time, and call back, in the order in which they were asked
 * for.
 */
#ifndef COS_STORE_GADGETS_LEDGER_H
#define COS_STORE_GADGETS_LEDGER_H

#include "op/op.h"
#include "store/records/ledger.h"

/*
 * The audience of the hints that say where approved work is waiting; and, before a user's id, of
 * those that say where that user has rules, or a binding in another's gadget. Any other is a user's
 * id.
 */
#define AUDIENCE_WORK "work"
#define AUDIENCE_RULES "rules:"

/* What a change commits besides its edits. */
struct ledger_notes {
    json_t *entries;        /* for the audit log */
    struct texts audiences; /* that must now have a hint */
};

struct ledger_request {
    const char *gadget;
    struct wanted wanted; /* borrowed, as records are */
    /* A hint through which the gadget was found. It is removed if it is stale. */
    const char *audience, *hint;
    /* Does no I/O, and may be called again. False, with `fault`, to refuse. NULL only reads. */
    bool (*decide)(struct ledger *ledger, void *arg, struct fault *fault);
    /* Is asked only if there is something to write. */
    struct ledger_notes (*annotate)(struct ledger *ledger, void *arg);
};

OP_RESULT(ledger, struct ledger);
OP_RESULT(binding, struct binding);

/* Gives the ledger once it is durable, or `fault_no_gadget`. */
void ledger_change(const struct ledger_request *request, ledger_cb *done, void *arg);

/*
 * The same tables in one round trip, with no WANT_QUEUE, that waits for no change. It is not a
 * snapshot.
 */
void ledger_glance(const char *gadget, struct wanted wanted, ledger_cb *done, void *arg);

/* Gives it, or NULL. */
void ledger_get_binding(const char *gadget, struct span name, binding_cb *done, void *arg);

struct action_list {
    struct pool *pool;
    struct actions all;
};
OP_RESULT(action_list, struct action_list);

/* Gives those of `ids` that exist, with the parts whose bits are set in `parts`. */
void ledger_load_actions(const char *gadget, struct ids ids, unsigned parts, action_list_cb *done,
                         void *arg);

/*
 * Gives an array of an audience's hints, from `from` on. Each begins with a gadget's id. A gadget
 * that has something for the audience always has a hint; one that has a hint may have nothing.
 */
void ledger_list_hints(const char *audience, const char *from, size_t limit, value_cb *done,
                       void *arg);

#endif
