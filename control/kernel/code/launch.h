/* What starting a gadget's server takes. */
#ifndef COS_KERNEL_CODE_LAUNCH_H
#define COS_KERNEL_CODE_LAUNCH_H

#include "store/storage/lease.h"

/*
 * lease_take(), which also gives the server's modules as `files`, what they were `compiled` to if
 * that is stored, and the `version` and `updated` of the record that they belong to.
 */
void launch_take(struct lease *lease, value_cb *done, void *arg);

#endif
