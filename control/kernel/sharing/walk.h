/* Doing something to each gadget on a user's list, one at a time. */
#ifndef COS_KERNEL_SHARING_WALK_H
#define COS_KERNEL_SHARING_WALK_H

#include <stdbool.h>

#include "store/gadgets/gadgets.h"

/* Returns false to skip the gadget; or else calls `next` with `walk`. */
typedef bool visit_fn(void *arg, const struct gadget *gadget, value_cb *next, void *walk);

/* Stops at the first fault, unless that is only a gadget which has been deleted meanwhile. */
void walk_gadgets(const char *user, visit_fn *visit, value_cb *done, void *arg);

#endif
