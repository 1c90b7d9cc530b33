/* AdminApi: branding, agents' instructions, gatekeepers' modes and the audit log. */
#ifndef COS_KERNEL_API_ADMIN_H
#define COS_KERNEL_API_ADMIN_H

#include "kernel/calls/method.h"

/* Methods of AuthenticatedApi. */
void admin_get_api(struct call *call, json_t *const argv[]);
void admin_get_branding(struct call *call, json_t *const argv[]);

#endif
