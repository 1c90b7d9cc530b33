/*
 * OAuth's authorization code flow, in which a user lets a client sign in as one of their agents.
 * `request` and `form` hold the protocol's parameters as strings. A code works once.
 */
#ifndef COS_KERNEL_CONSENT_CODES_H
#define COS_KERNEL_CONSENT_CODES_H

#include "kernel/core/principal.h"

enum { ACCESS_LIFETIME_S = 60 * 60 };

/* Checks an authorization request, and gives what client_find() does, with `redirect`. */
void consent_review(json_t *request, value_cb *done, void *arg);

/*
 * Checks it again, and gives {url}: the client's address, with a code for the user's `agent`; or,
 * if that is NULL, with a refusal.
 */
void consent_decide(struct principal *who, json_t *request, const char *issuer, const char *agent,
                    value_cb *done, void *arg);

/* Gives what token_issue() does. A code that does not hold is a FAULT_SIGNED_OUT. */
void consent_redeem(json_t *form, value_cb *done, void *arg);

#endif
