/* For a resource that has no service to ask, its owner says who may read it. */
#ifndef COS_KERNEL_API_READERS_H
#define COS_KERNEL_API_READERS_H

#include "data/fault.h"

/* Gives true or false. `scope` names the owner and the resource. */
void readers_include(const json_t *scope, const char *name, value_cb *done, void *arg);

#endif
