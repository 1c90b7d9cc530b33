/* Live updates: the methods through which a client hears what has changed, and who is present. */
#ifndef COS_KERNEL_API_WATCH_H
#define COS_KERNEL_API_WATCH_H

#include "kernel/calls/method.h"

/* Of AuthenticatedApi. Other parts make it speak with changes_tell_user() (store/nodes/changes.h).
 */
void api_watch_user(struct call *call, json_t *const argv[]);

/* Of GadgetApi. */
void api_watch_gadget(struct call *call, json_t *const argv[]);
void api_list_present(struct call *call, json_t *const argv[]);

#endif
