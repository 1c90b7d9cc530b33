/* The kernel API of docs/api.md. */
#ifndef COS_KERNEL_API_H
#define COS_KERNEL_API_H

#include "kernel/method.h"

/* The main interface of /api. */
extern const struct interface public_api;

/* Its objects' data is the gadget's id, which they own. */
extern const struct interface gadget_api;

/* An object of file names and texts. */
extern const struct type type_files;

/* A gadget's record, as the API shows it. */
json_t *api_metadata(const json_t *record);

#endif
