/* Users' accounts with outside services. */
#ifndef COS_KERNEL_ACCOUNTS_ACCOUNTS_H
#define COS_KERNEL_ACCOUNTS_ACCOUNTS_H

#include "kernel/core/principal.h"
#include "kernel/manifests/modes.h"
#include "store/users/accounts.h"

extern const struct fault fault_no_account, fault_disconnected;

/* NULL if `who` may have anything to do with accounts, which an agent may not. */
const struct fault *accounts_admit(const struct principal *who);

/* Gives one of `who`'s own accounts. */
void account_open(const struct principal *who, struct span id, account_cb *done, void *arg);

/* For an account that account_open() has just allowed. Its running gatekeepers are stopped. */
void account_disconnect(struct principal *who, const char *id, value_cb *done, void *arg);

/* As the API shows it. */
json_t *account_metadata(const struct account *account);

/* For an edit: has the change to `account` audited. */
void account_log(struct account_list *list, const struct principal *who, const char *event,
                 const struct account *account);

#endif
