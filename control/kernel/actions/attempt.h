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

#include "store/records/ledger.h"

/*
 * For an action that queue_claim() has just claimed. Calls back when the outcome is durable or
 * another node has taken over. An action's failure is an outcome; a fault means that none could be
 * recorded.
 */
void attempt_run(struct ledger *ledger, const struct action *claimed, value_cb *done, void *arg);

/* A gatekeeper's send(), which gives the reply. `request` may be any value at all. */
void attempt_send(const struct binding *binding, struct span grant, json_t *request, value_cb *done,
                  void *arg);

#endif
