/*
 * The rules of the queue: which changes are legal, and in what order. No I/O.
 *
 *     submit ---> pending --approve, or a rule; then its turn--> claimed --+--> applied
 *                  |   ^                                                   +--> failed
 *           reject |   +----------------------- retry ------------ failed, +--> unknown
 *                  v                                               unknown
 *               rejected <--------------------- reject (discard) -----+
 *
 * A revert takes an applied action round the same loop with `reverting` set, ahead of the queue. It
 * ends as reverted, as unknown, or as applied again with an `error`.
 *
 * Each returns false, with `fault`, to refuse.
 */
#ifndef COS_KERNEL_ACTIONS_QUEUE_H
#define COS_KERNEL_ACTIONS_QUEUE_H

#include "kernel/core/principal.h"
#include "kernel/engine/turns.h"

enum { OPEN_ACTIONS_MAX = 1000, OPEN_BYTES_MAX = 16 * 1024 * 1024 };

/* ---- A person's (decisions.c). They are the ledger's `user`. ---- */

struct decision {
    const struct principal *who;
    bool sees_others;           /* their role shows them other people's bindings and actions */
    struct ids ids;             /* of actions, which the ledger must have been asked for */
    const char *binding, *kind; /* of a rule */
    bool on;

    /* The outcome, in the ledger's pool. */
    struct ids decided;    /* with those that were rejected because they build on one */
    struct texts bindings; /* the ids of those on which something may now run */
};

typedef bool decision_fn(struct ledger *ledger, struct decision *decision, struct fault *fault);

decision_fn queue_approve, queue_reject, queue_retry, queue_revert, queue_set_rule;

/* Gives the binding; or NULL, with `fault`, if there is none that this person may know of. */
struct binding *queue_find_binding(struct ledger *ledger, const char *name, bool sees_others,
                                   struct fault *fault);

/* Each gives the binding, or NULL. Binding again what is bound gives the one that was there. */
struct binding *queue_bind(struct ledger *ledger, struct binding *binding, struct fault *fault);
struct binding *queue_unbind(struct ledger *ledger, const char *name, struct fault *fault);

/* ---- A gatekeeper's, and an attempt's (queue.c) ---- */

struct submission {
    const struct binding *binding;
    /* Its title, kind, size, what it depends on, and its first two parts. The rule copies it. */
    struct action action;

    int64_t id;     /* the outcome */
    size_t backlog; /* how many will run with no one's help, if this is the last of them */
};

bool queue_submit(struct ledger *ledger, struct submission *submission, struct fault *fault);

/*
 * Gives the binding's action whose turn it is, or NULL. It now has `claim`, unless another node has
 * claimed it with a token that is not `stale`.
 */
struct action *queue_claim(struct ledger *ledger, const char *binding_id, struct claim *claim,
                           const char *stale);

/* An attempt's action, and its claim's token. With any other claim, it gets a FAULT_DENIED. */
struct holder {
    int64_t id;
    const char *token;
};

/*
 * Stores the journal. If an entry is about to be sent, the binding must still exist, and the entry
 * gets a new serial unless it `keeps_serial`.
 */
bool queue_journal(struct ledger *ledger, struct holder holder, struct journal *journal,
                   struct sent *sending, bool keeps_serial, struct fault *fault);

struct ending {
    const char *error; /* NULL if it went well */
    int status;        /* of the reply that went wrong; or 0 */
    bool unsure;       /* some request may or may not have been carried out */
    bool wrote;        /* some request has been */

    struct outcome *outcome;
    bool revertible;
    int64_t size;
    const char *message;
};

bool queue_finish(struct ledger *ledger, struct holder holder, const struct ending *ending,
                  struct fault *fault);

#endif
