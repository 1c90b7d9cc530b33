/* The handlers of the sharing methods in docs/api.md. */
#ifndef COS_KERNEL_API_SHARING_H
#define COS_KERNEL_API_SHARING_H

#include "kernel/calls/method.h"

typedef void sharing_method(struct call *call, json_t *const argv[]);

extern const struct type type_grant, type_share_target, type_share_link;

/* GadgetApi */
sharing_method api_share, api_unshare, api_preview_unshare, api_create_share_link, api_list_shares;

/* AuthenticatedApi */
sharing_method api_redeem_share_link, api_leave_gadget;

/* AdminApi */
sharing_method api_list_users, api_suspend_user, api_restore_user, api_transfer_gadgets;

#endif
