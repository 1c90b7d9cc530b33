/*
 * The rules of a ledger (store/gadgets/ledger.h): which changes are legal, and in what order. No
 * I/O.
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
 * A head is {id, state, title, created, size, binding (the name), bindingId, gatekeeper, user,
 * userName, dependsOn?, actionKind?, autoApprovable?, approved?, error?, message?, finished?,
 * revertible?, reverting?, agent?, agentsPresent?}, and for attempts:
 *
 *     claim     {token, node, run}: the one attempt that may write the journal and the outcome.
 *               Any other gets a FAULT_DENIED.
 *     sent      an attempt has journalled a request
 *     retried   a person has allowed what did not succeed to be sent again
 */
#ifndef COS_KERNEL_ACTIONS_QUEUE_H
#define COS_KERNEL_ACTIONS_QUEUE_H

#include "store/gadgets/ledger.h"

enum {
    BINDINGS_MAX = 64,
    OPEN_ACTIONS_MAX = 1000,
    OPEN_BYTES_MAX = 16 * 1024 * 1024,
};

/*
 * Returns a new result; or NULL, with `fault`, and then the ledger counts for nothing. `input` has
 * `now`, and if a person is asking their id as `user`, besides what is listed below.
 */
typedef json_t *rule_fn(struct ledger *ledger, json_t *input, struct fault *fault);

/* ---- A person's. Each gives {ids, bindings: {id: name}, upto}: what changed, and what may now
 * run. */

rule_fn queue_approve, queue_reject, queue_retry, queue_revert; /* {ids} */
rule_fn queue_set_rule;                                         /* {name, tag, on} */

/* Each gives {binding, names}: the record, and what is now in `env`. */
rule_fn queue_bind;   /* {binding} */
rule_fn queue_unbind; /* {name} */

/* ---- A gatekeeper's, and an attempt's. */

/* {binding, head, plan, data, ids: what it depends on}. Gives {id, backlog}. */
rule_fn queue_submit;

/*
 * {bindingId, claim, stale?}. Gives {} if nothing can run; {busy: claim} if another node has
 * claimed it, unless that claim's token is `stale`; or else {action: head, binding: record or
 * null}.
 */
rule_fn queue_claim;

/*
 * {id, token, journal, entry?, resend?}. With the index of an `entry` that is about to be sent, the
 * binding must still exist, and the entry gets a `serial`, which is the result. With `resend` it
 * keeps its own.
 */
rule_fn queue_journal;

/* {id, token}, and {outcome, size, message?} or {error, unsure, wrote}. */
rule_fn queue_finish;

/* ---- Questions. */

/* Borrowed; NULL if it is in neither list. */
json_t *queue_find(const struct ledger *ledger, int64_t id);

/* A new array of the open heads that will get no further without their person. */
json_t *queue_waiting(const struct ledger *ledger);

/* A new object: for each binding's id, the head whose turn it is, if it may run. */
json_t *queue_runnable(const struct ledger *ledger);

/* A new object for `ledger->audiences`. */
json_t *queue_audiences(const struct ledger *ledger);

#endif
