/*
 * An account's credential: {token, refreshToken?, refreshAt?}. It is stored sealed, and is put in
 * nothing but a request to its service. No I/O.
 */
#ifndef COS_KERNEL_ACCOUNTS_CREDENTIAL_H
#define COS_KERNEL_ACCOUNTS_CREDENTIAL_H

#include "kernel/manifests/registry.h"

enum { TOKEN_MAX = 16 * 1024 };

extern const struct fault fault_no_key;

/* Whether it can stand in a header. */
bool token_valid(struct span token);

/* Makes it the account's `secret`, tied to that account's id, user and service. */
void credential_seal(json_t *account, const json_t *credential);

/* A new object; or NULL if it cannot be decrypted. */
json_t *credential_unseal(const json_t *account);

/* Adds the header that carries it. */
void credential_present(const json_t *credential, const struct gatekeeper *gatekeeper,
                        const json_t *account, json_t *headers);

/* Overwrites the token with asterisks wherever a reply (outbound/http.h) has it. */
void credential_blank(const json_t *credential, json_t *reply);

#endif
