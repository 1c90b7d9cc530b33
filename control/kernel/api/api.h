/* The kernel API of docs/api.md. */
#ifndef COS_KERNEL_API_API_H
#define COS_KERNEL_API_API_H

#include "kernel/calls/method.h"

/* The main interface of /api. */
extern const struct interface public_api;

/*
 * Finishes `call` with the GadgetApi of its caller's role, within gadget_open()'s callback. In that
 * object's methods, `self` is the gadget's id and `subject` is what gadget_open() gives.
 */
void gadget_api_return(struct call *call, const json_t *record);

/* An object of file names and texts. */
extern const struct type type_files;

/* A gadget's record, as the API shows it. */
json_t *api_metadata(const json_t *record);

/* A value_cb that finishes a call with {gadgets: [record], cursor}, shown in that way. */
void api_finish_gadgets(void *call, const struct fault *fault, json_t *page);

#endif
