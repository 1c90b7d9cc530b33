/* Making an account, or giving one a new credential. */
#ifndef COS_KERNEL_ACCOUNTS_CONNECT_H
#define COS_KERNEL_ACCOUNTS_CONNECT_H

#include "kernel/core/principal.h"
#include "kernel/manifests/registry.h"
#include "store/users/accounts.h"

/* All of it is borrowed. */
struct connection {
    const struct gatekeeper *gatekeeper;
    struct span url; /* a site or its API; empty for the gatekeeper's own */
    enum sign_in_method method;
    struct credential *credential; /* NULL for METHOD_NONE */
    const struct account *account; /* the one to reconnect; or NULL */
};

/*
 * Asks the service whose credential it is, and stores it. If `who` already has an account as that
 * person at that site, it is the one that gets the credential.
 */
void account_connect(struct principal *who, const struct connection *connection, account_cb *done,
                     void *arg);

/* The same, from what a user gave. `token`, a string, and `account` may each be NULL. */
void account_connect_token(struct principal *who, struct span gatekeeper, struct span url,
                           json_t *token, const struct account *account, account_cb *done,
                           void *arg);

#endif
