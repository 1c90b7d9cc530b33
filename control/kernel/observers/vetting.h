/*
 * Finding out, before anything is stored, whether all who have access to a gadget may see what is
 * about to be carried into it. They need not be online: each is tried with their own account.
 */
#ifndef COS_KERNEL_OBSERVERS_VETTING_H
#define COS_KERNEL_OBSERVERS_VETTING_H

#include "kernel/observers/carry.h"
#include "op/op.h"

OP_RESULT(check, struct check);

/*
 * Fills in each reading's `passed`. Gives the first check that keeps them out, or NULL.
 */
void vetting_run(struct load *load, check_cb *done, void *arg);

#endif
