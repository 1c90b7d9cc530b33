/* Users' accounts with outside services. */
#ifndef COS_KERNEL_ACCOUNTS_ACCOUNTS_H
#define COS_KERNEL_ACCOUNTS_ACCOUNTS_H

#include "kernel/core/principal.h"
#include "kernel/manifests/modes.h"
#include "store/users/accounts.h"

extern const struct fault fault_no_account;

/* NULL if `who` may have anything to do with accounts, which an agent may not. */
const struct fault *accounts_admit(const struct principal *who);

/* Gives one of `who`'s own accounts. */
void account_open(const struct principal *who, struct span id, account_cb *done, void *arg);

enum account_trouble { ACCOUNT_EXPIRED, ACCOUNT_DISCONNECTED, ACCOUNT_UNREADABLE };

/* Fills in `fault`, for whoever meets it: whose the scope's account is, and where they mend it. */
const struct fault *account_fault(const struct scope *scope, enum account_trouble trouble,
                                  struct fault *fault);

/* The one at the same site with the same identity, or like it with none; or NULL. */
struct account *account_of_same_person(const struct accounts *accounts, const struct account *like);

/* As the API shows it. */
json_t *account_metadata(const struct account *account);

/* For an edit: has the change to `account` audited. */
void account_log(struct account_list *list, const struct principal *who, const char *event,
                 const struct account *account);

#endif
