/*
 * What a node does when it cannot tell what has been revoked (store/nodes/recall.h). First it
 * relays nothing, in case it is only late. Then it ends every session, and declines requests until
 * it has caught up.
 */
#ifndef COS_COSD_NODES_CUTOFF_H
#define COS_COSD_NODES_CUTOFF_H

#include "data/fault.h"

/* Before store_open(). */
void cutoff_open(void);

/* Why this node serves nobody; NULL if it does. */
const struct fault *cutoff_fault(void);

#endif
