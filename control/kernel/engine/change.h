/* Runs one of queue.h's rules on a gadget's stored ledger. */
#ifndef COS_KERNEL_ENGINE_CHANGE_H
#define COS_KERNEL_ENGINE_CHANGE_H

#include "kernel/actions/queue.h"
#include "kernel/core/principal.h"

/*
 * Takes `input`, which may be NULL; the actions in its `ids` are read even if they are closed.
 * Its `wanted` says what to read of the book (store/gadgets/book.h).
 * `who` is NULL unless a person is asking. `done` gets the rule's result once the change, its hints
 * and its audit entries are durable, and never before this has returned.
 */
void change_run(struct principal *who, const char *gadget, rule_fn *rule, json_t *input,
                value_cb *done, void *arg);

/* The same, with more said about what to read. This fills in `ids`, `wanted` and `decide`. */
void change_run_with(struct principal *who, struct ledger_request request, rule_fn *rule,
                     json_t *input, value_cb *done, void *arg);

#endif
