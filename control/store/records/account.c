#include "store/records/account.h"

const char *const sign_in_method_names[] = { "", "token", "oauth", "none", NULL };
const char *const revocation_names[] = { "",       "revoked", "unconfirmed", "unsupported",
                                         "shared", "pasted",  NULL };

static const struct field refresh_claim_fields[] = {
    FIELD(refresh_claim, "id", id, ALWAYS),
    FIELD(refresh_claim, "until", until),
};
DEFINE_RECORD(refresh_claim, 0);

static const struct field account_fields[] = {
    FIELD(account, "id", id, ALWAYS),
    FIELD(account, "user", user, ALWAYS),
    FIELD(account, "gatekeeper", gatekeeper, ALWAYS),
    ENUM_FIELD(account, "method", method, sign_in_method_names, ALWAYS),
    FIELD(account, "created", created, ALWAYS),
    FIELD(account, "identity", identity),
    FIELD(account, "site", site),
    FIELD(account, "api", api),
    FIELD(account, "otherIds", other_ids),

    FIELD(account, "secret", secret),
    FIELD(account, "expired", expired),
    NESTED_FIELD(account, "claim", claim, FIELD_RECORD, refresh_claim),

    FIELD(account, "disconnected", disconnected),
    ENUM_FIELD(account, "revocation", revocation, revocation_names),
};
DEFINE_RECORD(account, offsetof(struct account, id));

bool account_has_id(const struct account *account, const char *id)
{
    return id && (text_equal(account->id, id) || texts_have(&account->other_ids, id));
}

struct account *accounts_find(const struct accounts *accounts, const char *id)
{
    FOR_EACH (account, *accounts)
        if (account_has_id(account, id))
            return account;
    return NULL;
}

static const struct field credential_fields[] = {
    FIELD(credential, "token", token, ALWAYS),
    FIELD(credential, "refreshToken", refresh_token),
    FIELD(credential, "refreshAt", refresh_at),
    FIELD(credential, "refreshed", refreshed),
};
DEFINE_RECORD(credential, 0);
