/* Making a gadget of one's own from a blueprint. */
#ifndef COS_KERNEL_BLUEPRINTS_CREATE_H
#define COS_KERNEL_BLUEPRINTS_CREATE_H

#include "kernel/core/principal.h"

/*
 * Gives the id of a new gadget that has every binding that `version` requires; after a fault there
 * is no gadget. `options` is {title?, bindings?: {NAME: url | {url, account?}}} or NULL, where the
 * bindings' values may be anything. It and `who` last until `done`.
 */
void blueprint_create_gadget(struct principal *who, json_t *version, json_t *options,
                             value_cb *done, void *arg);

#endif
