/*
 * One try at applying or reverting a claimed action. Each step is durable before the next:
 *
 *     claim -> (journal "unknown" -> send -> journal the reply)* -> outcome
 *
 * So after a crash at any point, the journal says of each request that it was never sent, or what
 * its reply was, or that nobody knows. Only a person has one of the last kind sent again.
 */
#ifndef COS_KERNEL_ACTIONS_ATTEMPT_H
#define COS_KERNEL_ACTIONS_ATTEMPT_H

#include "base/span.h"
#include "data/fault.h"

/*
 * `claimed` is what queue_claim() gave. Calls back, never at once, when the outcome is durable or
 * another node has taken over. An action's failure is an outcome; a fault means that none could be
 * recorded.
 */
void attempt_run(const char *gadget, json_t *claimed, value_cb *done, void *arg);

/* A gatekeeper's send(), which gives the reply. `request` may be any value at all. */
void attempt_send(json_t *binding, struct span grant, json_t *request, value_cb *done, void *arg);

#endif
