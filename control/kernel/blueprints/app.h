/* `cos_app`: the one gadget that each user has of a blueprint. */
#ifndef COS_KERNEL_BLUEPRINTS_APP_H
#define COS_KERNEL_BLUEPRINTS_APP_H

#include "kernel/sharing/access.h"

/*
 * Gives what gadget_open() does, having made the gadget from the blueprint's latest version if
 * there was none. The fault is FAULT_INVALID if that requires bindings. `who` lasts until `done`.
 */
void app_open(struct principal *who, struct span blueprint, access_cb *done, void *arg);

#endif
