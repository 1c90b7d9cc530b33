/* What this node does about each kind of recall. */
#ifndef COS_COSD_NODES_RECHECK_H
#define COS_COSD_NODES_RECHECK_H

#include "store/nodes/recall.h"

extern const struct recall_kind recheck_kinds[];

#endif
