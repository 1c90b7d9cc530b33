/* What follows from a change to a gadget's sources or observers, and from a change to its graph. */
#ifndef COS_KERNEL_OBSERVERS_AFTERMATH_H
#define COS_KERNEL_OBSERVERS_AFTERMATH_H

#include "kernel/engine/change.h"

/*
 * change_run() for the rules of this folder. Before `done`, which may be NULL, and before the
 * gadget's next change, whoever must be verified again has stopped seeing the gadget.
 */
void aftermath_run(struct change change, ledger_cb *done, void *arg);

/*
 * The same for a rule that takes views away: if nobody knows whether it committed, all of them end.
 */
void aftermath_run_narrowing(struct change change, ledger_cb *done, void *arg);

/* Acts on a RECALL_VIEWS (store/nodes/recall.h). */
void aftermath_recheck(const json_t *subject);

/*
 * For kernel.access_lost. Those who were not `removed` may well be back, so their bindings stay,
 * and the gate (kernel/host/gate.h) refuses them meanwhile.
 */
void observers_evict(const char *gadget, const struct texts *users, bool removed);

/* Removes the records of whoever the graph no longer reaches, in case that call was lost. */
void observers_tidy(const char *gadget, ledger_cb *done, void *arg);

/* Breaks every stub from a binding that has been removed. */
void binding_stop(const struct binding *binding);

#endif
