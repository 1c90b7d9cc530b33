/* Asking a service whose a credential is, and so whether it still works. */
#ifndef COS_KERNEL_ACCOUNTS_IDENTITY_H
#define COS_KERNEL_ACCOUNTS_IDENTITY_H

#include "kernel/accounts/credential.h"
#include "outbound/http.h"

/* For a gatekeeper that has an `identity`. It asks at the site of the credential's account. */
void identity_ask(const struct gatekeeper *gatekeeper, const struct credential *credential,
                  uint64_t timeout_ms, http_cb *done, void *arg);

/*
 * `url` has answered 401 to the credential. Gives true if the identity URL does too, and false if
 * it says anything else, or nothing. Those who ask at once share one request. A gadget can cause
 * any number of 401s, so after a few in a short while it gives false without asking.
 */
void identity_confirm_refusal(const struct gatekeeper *gatekeeper,
                              const struct credential *credential, const char *url, value_cb *done,
                              void *arg);

#endif
