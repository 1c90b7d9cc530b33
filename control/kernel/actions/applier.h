/* Applies what has been approved: one action at a time for each binding, in order, on any node. */
#ifndef COS_KERNEL_ACTIONS_APPLIER_H
#define COS_KERNEL_ACTIONS_APPLIER_H

#include <stdint.h>

#include "data/fault.h"

/*
 * Call it from the callback of a change that may have let something run. `done`, if any, is called
 * once nothing up to the action `upto` can.
 */
void applier_run(const char *gadget, const char *binding_id, int64_t upto, value_cb *done,
                 void *arg);

/* The same, but `done` is called after `ms` at the latest. The work goes on. */
enum { APPLIER_FOREVER = -1 };
void applier_run_for(const char *gadget, const char *binding_id, int64_t upto, int64_t ms,
                     value_cb *done, void *arg);

/* From now on, work that a node left unfinished is taken up. */
void appliers_start(void);

/* No more is claimed. Calls `done` when the attempts that are under way have ended. */
void appliers_stop(value_cb *done, void *arg);

#endif
