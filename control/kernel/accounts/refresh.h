/*
 * Getting a credential that can be used now.
 *
 * A refresh token often works once, and using it twice may end the whole grant. So whoever
 * refreshes first puts a claim in the account's record; everyone else, on any node, waits for the
 * record to change. A new token is stored before it is used. A suspended user's token is not
 * refreshed, and is given as it is.
 */
#ifndef COS_KERNEL_ACCOUNTS_REFRESH_H
#define COS_KERNEL_ACCOUNTS_REFRESH_H

#include "kernel/accounts/credential.h"
#include "store/records/scope.h"

enum credential_need {
    NEED_CURRENT,
    NEED_FRESH,  /* one may have been refused: refresh it, unless that was done lately */
    NEED_OTHER,  /* the service has refused one: refresh it, or else expire it */
    NEED_EXPIRY, /* the same, but a refresh has been tried already */
};

/*
 * For the scope's account. `refused` is that credential, or NULL for NEED_CURRENT. With NEED_FRESH
 * it may give the same one. A disconnected or expired account is a fault.
 */
void credential_obtain(const struct scope *scope, enum credential_need need,
                       const struct credential *refused, credential_cb *done, void *arg);

#endif
