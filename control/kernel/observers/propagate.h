/*
 * Keeping the read sources of the joined (joined.h) the same. Each refusal is a FAULT_UNVERIFIED.
 *
 * They have different hash tags, so they change one by one. That is safe because each rule here
 * starts the whole operation again if its gadget has an opening that was not followed, while a new
 * opening is written to both its ends before their ledgers are read. Whichever commits first, the
 * other sees it. A failure midway leaves one with a source too many, and never with one too few.
 */
#ifndef COS_KERNEL_OBSERVERS_PROPAGATE_H
#define COS_KERNEL_OBSERVERS_PROPAGATE_H

#include "kernel/observers/flows.h"

/* An agent has made an opening: gives each of the joined all that any has read, or refuses. */
void propagate_merge(const char *agent, value_cb *done, void *arg);

/*
 * Runs inflow_decide() on the binding's gadget. The source, and any observation, first go to those
 * that are joined to it. With none, it costs nothing more.
 */
void propagate_inflow(struct inflow *inflow, value_cb *done, void *arg);

#endif
