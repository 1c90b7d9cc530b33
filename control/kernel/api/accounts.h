/* The handlers of disconnected.c, which table_user.c names. */
#ifndef COS_KERNEL_API_ACCOUNTS_H
#define COS_KERNEL_API_ACCOUNTS_H

#include "kernel/calls/method.h"

handler_fn api_list_disconnected_accounts, api_list_account_uses, api_restore_account,
    api_forget_account;

#endif
