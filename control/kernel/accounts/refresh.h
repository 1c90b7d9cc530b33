/*
 * Getting a credential that can be used now.
 *
 * A refresh token often works once, and using it twice may end the whole grant. So whoever
 * refreshes first puts a claim in the account's record; everyone else, on any node, waits for the
 * record to change. A new token is stored before it is used.
 */
#ifndef COS_KERNEL_ACCOUNTS_REFRESH_H
#define COS_KERNEL_ACCOUNTS_REFRESH_H

#include "kernel/accounts/credential.h"

enum credential_need {
    NEED_CURRENT,
    NEED_OTHER,  /* the service has refused one: refresh it, or else expire it */
    NEED_EXPIRY, /* the same, but a refresh has been tried already */
};

/*
 * `refused` is that credential, or NULL for NEED_CURRENT. A disconnected or expired account is a
 * fault.
 */
void credential_obtain(const char *user, const char *account, enum credential_need need,
                       const struct credential *refused, credential_cb *done, void *arg);

#endif
