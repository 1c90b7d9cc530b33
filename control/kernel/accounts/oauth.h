/*
 * OAuth's code flow, with PKCE. A flow is good once, for ten minutes, and only for the user and the
 * browser that began it. `browser` is the secret in that browser's flow cookie.
 */
#ifndef COS_KERNEL_ACCOUNTS_OAUTH_H
#define COS_KERNEL_ACCOUNTS_OAUTH_H

#include "kernel/core/principal.h"
#include "store/users/accounts.h"

enum { OAUTH_FLOW_MS = 10 * 60 * 1000 };

/* `options` may be any value; it should be {gatekeeper, account?}. Gives {url}. */
void oauth_start(struct principal *who, struct span browser, json_t *options, value_cb *done,
                 void *arg);

/* `query` is what the provider sent the browser back with.  */
void oauth_finish(struct principal *who, struct span browser, struct span query, account_cb *done,
                  void *arg);

#endif
