/* A user's account with an outside service. */
#ifndef COS_STORE_RECORDS_ACCOUNT_H
#define COS_STORE_RECORDS_ACCOUNT_H

#include "data/codec.h"

enum sign_in_method { METHOD_TOKEN = 1, METHOD_OAUTH, METHOD_NONE };
extern const char *const sign_in_method_names[];

/* A node is refreshing the account's token. */
struct refresh_claim {
    RECORD_HEADER;
    const char *id;
    int64_t until;
};

struct account {
    RECORD_HEADER;
    const char *id, *user, *gatekeeper;
    int64_t created;
    const char *site, *api; /* the service that it is with; each may be NULL */
    const char *identity;   /* who the service says that it is; or NULL */
    enum sign_in_method method;
    json_t *secret; /* a sealed credential; or NULL */
    bool expired;   /* the service has refused it */
    struct refresh_claim *claim;
};
ARRAY(accounts, struct account);

/* It is stored only sealed, and is put in nothing but a request to its service. */
struct credential {
    RECORD_HEADER;
    const char *token, *refresh_token;
    int64_t refresh_at;
    struct account *account; /* not stored: the one that it was unsealed from */
};

extern const struct record_type account_type, refresh_claim_type, credential_type;

#endif
