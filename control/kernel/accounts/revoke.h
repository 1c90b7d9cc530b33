/* Ending a credential at the provider that issued it. */
#ifndef COS_KERNEL_ACCOUNTS_REVOKE_H
#define COS_KERNEL_ACCOUNTS_REVOKE_H

#include "kernel/accounts/credential.h"

/*
 * REVOCATION_UNCONFIRMED if credential_revoke() is to be tried for this account, and otherwise why
 * not. `others` are the accounts that its user keeps. No I/O.
 */
enum revocation revocation_plan(const struct account *account, const struct accounts *others);

/* There is a fault unless the provider says that the credential no longer works. */
void credential_revoke(const struct credential *credential, value_cb *done, void *arg);

#endif
