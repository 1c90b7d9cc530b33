/* The operator's OAuth clients, and their providers' endpoints. */
#ifndef COS_KERNEL_ACCOUNTS_PROVIDER_H
#define COS_KERNEL_ACCOUNTS_PROVIDER_H

#include "base/buf.h"
#include "kernel/accounts/credential.h"
#include "kernel/manifests/registry.h"
#include "outbound/http.h"

enum { PROVIDER_TIMEOUT_MS = 15 * 1000 };

/* Its URLs are normalised. */
struct provider {
    const struct gatekeeper *gatekeeper;
    const char *client_id, *client_secret; /* a public client's secret is empty */
    const char *site, *authorize_url, *token_url;
    const char *revoke_url; /* or NULL. It may start with {site} or {api}. */
};

/* What `provider` points to is kept. */
void provider_add(const struct provider *provider);

/* NULL if the operator has set up none. */
const struct provider *provider_of(const struct gatekeeper *gatekeeper);

/* The one that issued the account's credential, which goes to no other; or NULL. */
const struct provider *provider_for(const struct account *account);

/* Posts `form`, which it frees, with the client's id and secret. */
void provider_post(const struct provider *provider, const char *url, struct buf *form,
                   http_cb *done, void *arg);

/* PKCE's S256. */
void pkce_put_challenge(struct buf *out, const char *verifier);

/* Where to send the browser. */
json_t *provider_authorize_url(const struct provider *provider, const char *state,
                               const char *verifier);

/*
 * FAULT_DENIED means that the provider has
 * refused the code or the refresh token for good.
 */
void provider_redeem(const struct provider *provider, const char *code, const char *verifier,
                     credential_cb *done, void *arg);
void provider_refresh(const struct provider *provider, const char *refresh_token,
                      credential_cb *done, void *arg);

/* `error` if it looks like an OAuth error code, and so is safe to show. */
const char *provider_error_name(const char *error);

#endif
