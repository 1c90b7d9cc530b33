/* Users' accounts with outside services. Agents are refused throughout. */
#ifndef COS_KERNEL_ACCOUNTS_ACCOUNTS_H
#define COS_KERNEL_ACCOUNTS_ACCOUNTS_H

#include "kernel/principal.h"

/* If set, is called once an account is durably gone, and before its user hears of it. */
extern void (*account_disconnected)(const char *user, const char *account);

/* Gives the record (store/accounts.h) of one of `who`'s own accounts. */
void account_open(const struct principal *who, struct span id, value_cb *done, void *arg);

/* For an account that account_open() has just allowed. */
void account_disconnect(struct principal *who, json_t *account, value_cb *done, void *arg);

/* An account's record, as the API shows it. */
json_t *account_metadata(const json_t *account);

#endif
