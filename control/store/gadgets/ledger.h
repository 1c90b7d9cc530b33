/*
 * A gadget's bindings and actions. Every change is one watched transaction on the whole ledger, so
 * it is decided on the state that it replaces, whichever tab or node asks. On one node a gadget's
 * changes run one at a time, and call back, in the order in which they were asked for.
 *
 * An action is a small `head`, which is all that the rules see, and parts that may be large.
 */
#ifndef COS_STORE_GADGETS_LEDGER_H
#define COS_STORE_GADGETS_LEDGER_H

#include "store/redis/store.h"

/* Each is an object, whose members ledger_load() adds to the head. */
enum action_part {
    PART_PLAN,    /* description, requests */
    PART_DATA,    /* data */
    PART_OUTCOME, /* result, revertRequests */
    PART_JOURNAL, /* journal */
    PART_COUNT,
};

/*
 * The audience of the hints that say where approved work is waiting; and, before a user's id, of
 * those that say where that user has rules. Any other is a user's id.
 */
#define AUDIENCE_WORK "work"
#define AUDIENCE_RULES "rules:"

struct ledger {
    const char *gadget;
    json_t *record;   /* the gadget's */
    json_t *bindings; /* by name */
    json_t *open;     /* heads in order of id: what is undecided, unfinished or being reverted */
    json_t *closed;   /* the other heads that the change named, and those that it has closed */
    json_t *history;  /* if asked for: [{id, size}] of closed actions, in order */
    json_t *book;     /* what was asked for of store/gadgets/book.h */
    int64_t last_id, last_serial; /* counters, which a change may raise */

    /* What to write. If all are empty, nothing is. */
    json_t *changed; /* heads, each also in `open` or `closed` */
    json_t *parts;   /* [id, part, value]; a null value removes it */
    json_t *rebound; /* names in `bindings`, or that have left it */
    json_t *rows;    /* [table, key] in `book`, or that have left it */
    json_t *events;  /* audit entries */
    bool record_changed;

    /* If set, the names of this object are the audiences that must now have a hint. */
    json_t *audiences;
};

struct ledger_request {
    const char *gadget;
    json_t *ids;    /* of actions that `decide` needs even if they are closed; may be NULL */
    json_t *wanted; /* of the book; may be NULL */
    size_t history_count;
    int64_t history_after;

    /* A hint through which the gadget was found. It is removed if it is stale. */
    const char *audience, *hint;

    /* Does no I/O, and may be called again. Returns a new result; or NULL, with `fault`. */
    json_t *(*decide)(struct ledger *ledger, void *arg, struct fault *fault);
};

/* Copies `request`. Gives the result once it is durable, or `fault_no_gadget`. */
void ledger_change(const struct ledger_request *request, value_cb *done, void *arg);

/* Gives the heads of those of `ids` that exist, with the parts whose bits are set in `parts`. */
void ledger_load(const char *gadget, const json_t *ids, unsigned parts, value_cb *done, void *arg);

/* Gives the record, or NULL. */
void ledger_get_binding(const char *gadget, struct span name, value_cb *done, void *arg);

/*
 * Gives an array of an audience's hints, from `from` on. Each begins with a gadget's id. A gadget
 * that has something for the audience always has a hint; one that has a hint may have nothing.
 */
void ledger_list_hints(const char *audience, const char *from, size_t limit, value_cb *done,
                       void *arg);

/* A command for the transaction that deletes a gadget. */
void ledger_add_removal(struct query *query, const char *gadget);

#endif
