/* Who did what: the entries of the audit log (store/admin/audit.h). docs/admin.md lists the events.
 */
#ifndef COS_KERNEL_CORE_AUDIT_H
#define COS_KERNEL_CORE_AUDIT_H

#include "kernel/core/principal.h"
#include "store/admin/audit.h"
#include "store/records/event.h"

/*
 * A new entry, {event, user?, agent?, operator?, gadget?}, for the caller to add details to. `who`
 * is NULL for what a gadget or cosd did by itself; `gadget` may be NULL.
 */
json_t *audit_entry(const struct principal *who, const char *event, const char *gadget);

/* The same with the details of `event`. It belongs to `pool`. */
json_t *event_entry(struct pool *pool, const struct principal *who, struct event event);

#endif
