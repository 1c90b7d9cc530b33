/* AuthenticatedApi's methods for accounts, which lead to AccountApi. */
#ifndef COS_KERNEL_API_ACCOUNTS_H
#define COS_KERNEL_API_ACCOUNTS_H

#include "kernel/calls/method.h"

void api_list_gatekeepers(struct call *call, json_t *const argv[]);
void api_list_accounts(struct call *call, json_t *const argv[]);
void api_connect_account(struct call *call, json_t *const argv[]);
void api_open_account(struct call *call, json_t *const argv[]);

/* Of AdminApi. */
void api_list_all_gatekeepers(struct call *call, json_t *const argv[]);

#endif
