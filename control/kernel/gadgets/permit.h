/*
 * The cap on a user's gadgets. A permit stands for a creation that is under way on this node, so
 * that those which overlap cannot pass the cap together.
 */
#ifndef COS_KERNEL_GADGETS_PERMIT_H
#define COS_KERNEL_GADGETS_PERMIT_H

#include "data/fault.h"

/* `done` gets no fault if `user` may have the gadget `id`.  */
struct permit *permit_ask(const char *user, const char *id, value_cb *done, void *arg);

/* Once `done` has been called, and the gadget is stored or never will be. NULL is fine. */
void permit_free(struct permit *permit);

#endif
