/* A user's account with an outside service. */
#ifndef COS_STORE_RECORDS_ACCOUNT_H
#define COS_STORE_RECORDS_ACCOUNT_H

#include "data/codec.h"

enum sign_in_method { METHOD_TOKEN = 1, METHOD_OAUTH, METHOD_NONE };
extern const char *const sign_in_method_names[];

/* What became of a disconnected account's credential at its service. */
enum revocation {
    REVOCATION_REVOKED = 1,
    REVOCATION_UNCONFIRMED,
    REVOCATION_UNSUPPORTED,
    REVOCATION_SHARED, /* another of the user's accounts may rest on the same grant */
    REVOCATION_PASTED, /* the user made the token, and may use it elsewhere */
};
extern const char *const revocation_names[];

/* A node is refreshing the account's token. */
struct refresh_claim {
    RECORD_HEADER;
    const char *id;
    int64_t until;
};

struct account {
    RECORD_HEADER;
    const char *id, *user, *gatekeeper;
    struct texts other_ids; /* by which a scope may also name it, since it was restored */
    int64_t created;
    const char *site, *api; /* the service that it is with; each may be NULL */
    const char *identity;   /* who the service says that it is; or NULL */
    enum sign_in_method method;
    json_t *secret; /* a sealed credential; or NULL */
    bool expired;   /* the service has refused it */
    struct refresh_claim *claim;

    int64_t disconnected; /* when; then it has no secret */
    enum revocation revocation;
};
ARRAY(accounts, struct account);

/* Both take any of an account's ids, or NULL. */
bool account_has_id(const struct account *account, const char *id);
struct account *accounts_find(const struct accounts *accounts, const char *id);

/* It is stored only sealed, and is put in nothing but a request to its service. */
struct credential {
    RECORD_HEADER;
    const char *token, *refresh_token;
    int64_t refresh_at, refreshed;
    struct account *account; /* not stored: the one that it was unsealed from */
};

extern const struct record_type account_type, refresh_claim_type, credential_type;

#endif
