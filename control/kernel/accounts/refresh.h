/*
 * Getting a credential that can be used now.
 *
 * A refresh token often works once, and using it twice may end the whole grant. So whoever
 * refreshes first puts a claim in the account's record; everyone else, on any node, waits for the
 * record to change. A new token is stored before it is used.
 */
#ifndef COS_KERNEL_ACCOUNTS_REFRESH_H
#define COS_KERNEL_ACCOUNTS_REFRESH_H

#include "data/fault.h"

enum credential_need {
    NEED_CURRENT,
    NEED_OTHER,  /* the service has refused the one in `account`: refresh it, or else expire it */
    NEED_EXPIRY, /* the same, but a refresh has been tried already */
};

/*
 * `account` is a record; for NEED_CURRENT its `user` and `id` are enough. Gives {account,
 * credential}, or says that the account is disconnected or expired. Never calls back before it has
 * returned.
 */
void credential_obtain(const json_t *account, enum credential_need need, value_cb *done, void *arg);

#endif
