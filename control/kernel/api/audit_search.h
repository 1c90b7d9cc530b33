/* AdminApi's listAudit: which entries a search wants. */
#ifndef COS_KERNEL_API_AUDIT_SEARCH_H
#define COS_KERNEL_API_AUDIT_SEARCH_H

#include "kernel/calls/method.h"

extern const struct type type_audit_options;
void api_list_audit(struct call *call, json_t *const argv[]);

#endif
