/* From what a user pasted or chose to a scope (kernel/manifests/scope.h). */
#ifndef COS_KERNEL_ACCOUNTS_RESOLVE_H
#define COS_KERNEL_ACCOUNTS_RESOLVE_H

#include "kernel/core/principal.h"

/*
 * Gives the scope of the resource at `url`, on one of `who`'s accounts if it takes one. A
 * `gatekeeper` or an `account` that is not empty narrows the choice. A disabled gatekeeper is
 * refused.
 */
void scope_resolve(const struct principal *who, struct span url, struct span gatekeeper,
                   struct span account, value_cb *done, void *arg);

/* A new scope with no resource, from an account's record (store/users/accounts.h). */
json_t *scope_of_account(const json_t *account);

/* Fails if the gatekeeper has been removed or disabled, or the account disconnected. */
void scope_verify(json_t *scope, value_cb *done, void *arg);

#endif
