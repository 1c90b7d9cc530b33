/* From what a user pasted or chose to a scope. */
#ifndef COS_KERNEL_ACCOUNTS_RESOLVE_H
#define COS_KERNEL_ACCOUNTS_RESOLVE_H

#include "kernel/core/principal.h"
#include "store/gadgets/ledger.h"
#include "store/records/account.h"

/*
 * Gives a binding that has only its scope: the resource at `url`, on one of `who`'s accounts if it
 * takes one. A `gatekeeper` or an `account` that is not empty narrows the choice. A disabled
 * gatekeeper is refused.
 */
void scope_resolve(const struct principal *who, struct span url, struct span gatekeeper,
                   struct span account, binding_cb *done, void *arg);

/* With no resource, and no user's name. */
struct scope scope_of_account(const struct account *account);

/* Fails if the gatekeeper has been removed or disabled, or the account disconnected. */
void scope_verify(const struct scope *scope, value_cb *done, void *arg);

#endif
