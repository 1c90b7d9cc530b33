/*
 * Who did what: the entries of the audit log (store/admin/audit.h). docs/admin.md lists the events.
 */
#ifndef COS_KERNEL_CORE_AUDIT_H
#define COS_KERNEL_CORE_AUDIT_H

#include "kernel/core/principal.h"
#include "store/admin/audit.h"
#include "store/records/event.h"

/* An entry, which belongs to `pool`. `who` is NULL for what a gadget or cosd did by itself. */
json_t *audit_entry(struct pool *pool, const struct principal *who, struct event event);

#endif
