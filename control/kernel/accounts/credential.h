/* Sealing an account's credential, presenting it, and keeping it out of replies. No I/O. */
#ifndef COS_KERNEL_ACCOUNTS_CREDENTIAL_H
#define COS_KERNEL_ACCOUNTS_CREDENTIAL_H

#include "kernel/manifests/registry.h"
#include "op/op.h"
#include "store/records/account.h"

enum { TOKEN_MAX = 16 * 1024 };

extern const struct fault fault_no_key;

/* Whether it can stand in a header. */
bool token_valid(struct span token);

/* Makes it the account's `secret`, tied to that account's id, user and service. */
void credential_seal(struct account *account, const struct credential *credential);

/* It is in the account's pool. NULL if it cannot be decrypted. */
struct credential *credential_unseal(struct account *account);

/* Whether all that keeps it from working is that its credential cannot be decrypted. */
bool account_is_unreadable(const struct account *account);

/* Whether it is near its end, or past it. */
bool credential_is_due(const struct credential *credential);

/* Whether some node has claimed the right to refresh it, and that has not run out. */
bool account_is_being_refreshed(const struct account *account);

/* Adds the header that carries it. */
void credential_present(const struct credential *credential, const struct gatekeeper *gatekeeper,
                        json_t *headers);

/* Overwrites the token with asterisks wherever a reply (outbound/http.h) has it. */
void credential_blank(const struct credential *credential, json_t *reply);

OP_RESULT(credential, struct credential);

#endif
