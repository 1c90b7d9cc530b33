/* Verifying people again as their verdicts age, without their asking. */
#ifndef COS_KERNEL_OBSERVERS_RECHECKS_H
#define COS_KERNEL_OBSERVERS_RECHECKS_H

#include "store/records/ledger.h"

/* From now on, that is done for all who have a session open on this node. */
void rechecks_start(void);

/*
 * For the user of a paused binding, who may be away and able to pass by now. The ledger has the
 * sources, and that user. It waits for nothing.
 */
void recheck_if_due(struct ledger *ledger, const struct scope *scope);

#endif
