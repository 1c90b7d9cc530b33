/* Asking each source's gatekeeper whether one person may see what the gadget has read. */
#ifndef COS_KERNEL_OBSERVERS_VERIFY_H
#define COS_KERNEL_OBSERVERS_VERIFY_H

#include "kernel/core/principal.h"

/*
 * For a user whom gadget_open() has allowed. Gives the plan (admission.h) with every check's state,
 * whether or not they passed. Never calls back before it has returned.
 *
 * A person has one verification of a gadget under way. Those who ask meanwhile share the next.
 */
void verify_run(struct principal *who, const char *gadget, value_cb *done, void *arg);

/*
 * One call to addObserver(), with the `ticket` of `check`, whose state it sets. It takes `scope`, a
 * source_scope() with `verifiers`. `done` gets nothing, and may be called at once.
 */
void verify_ask(json_t *check, json_t *scope, const char *observer, uint64_t timeout_ms,
                value_cb *done, void *arg);

/* A new {GATEKEEPER: true} of those that are disabled. */
json_t *verify_disabled(void);

extern const struct fault fault_restless;

#endif
