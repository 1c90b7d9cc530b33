/* Users' accounts with outside services. */
#ifndef COS_KERNEL_ACCOUNTS_ACCOUNTS_H
#define COS_KERNEL_ACCOUNTS_ACCOUNTS_H

#include "kernel/core/principal.h"
#include "kernel/manifests/registry.h"

extern const struct fault fault_no_account, fault_disconnected;

/* NULL if `who` may have anything to do with accounts, which an agent may not. */
const struct fault *accounts_admit(const struct principal *who);

/* The gatekeeper of this name, if users may use it now; or NULL, having filled in `fault`. */
const struct gatekeeper *gatekeeper_offered(struct span name, struct fault *fault);

/* Gives the record (store/users/accounts.h) of one of `who`'s own accounts. */
void account_open(const struct principal *who, struct span id, value_cb *done, void *arg);

/* For an account that account_open() has just allowed. Its running gatekeepers are stopped. */
void account_disconnect(struct principal *who, json_t *account, value_cb *done, void *arg);

/* An account's record, as the API shows it. */
json_t *account_metadata(const json_t *account);

/* A new audit entry about an account. */
json_t *account_audit_entry(const struct principal *who, const char *event, const json_t *account);

#endif
