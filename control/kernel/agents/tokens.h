/*
 * Bearer tokens. One is PREFIX USER ID SECRET, so a single read finds its row
 * (store/users/keyring.h), and it is valid exactly while that row has its hash.
 *
 * An OAuth client's token is *renewable*: its secret lasts a short while, and a refresh token
 * replaces both. It keeps its id and its place in the user's list, and revoking it ends both.
 */
#ifndef COS_KERNEL_AGENTS_TOKENS_H
#define COS_KERNEL_AGENTS_TOKENS_H

#include "kernel/core/principal.h"
#include "store/users/keyring.h"

#define TOKEN_PREFIX "cos_"

/* For a client's refresh token or code, which is not used up by this. */
extern const struct fault fault_holder_suspended;

/* Copied before token_issue() returns. A span may be empty. */
struct token_order {
    const char *user, *user_name;
    struct span agent;    /* a name, unless `data` is NULL; it is created if need be */
    const char *agent_id; /* or NULL: instead of that, one that exists */
    struct span label;
    int64_t expires; /* or 0, for the longest that the settings allow */

    /* Both or neither: the OAuth client's id, and how long each secret lasts. */
    struct span client;
    uint64_t secret_lifetime_ms;
};

/*
 * Gives the API's Token, with `token` and, if it is renewable, `refreshToken`. `who` is for the
 * audit log, and is NULL if the user has consented earlier. The caller has checked the right to it.
 */
void token_issue(struct principal *who, const struct token_order *order, value_cb *done, void *arg);

/*
 * Gives the same, with new secrets and the longest life from now; or a FAULT_SIGNED_OUT. Offering
 * the refresh token that was last replaced revokes the token, since two parties have held it.
 * While its user is suspended it gives `fault_holder_suspended`.
 */
void token_rotate(struct span refresh_token, struct span client, value_cb *done, void *arg);

/* By its id, for its user. */
void token_revoke(struct principal *who, const char *user, struct span id, value_cb *done,
                  void *arg);

/* By either secret, for whoever holds it. One that is not valid is no fault. */
void token_surrender(struct span secret, value_cb *done, void *arg);

/* A new array of the API's Token. */
json_t *token_shapes(const struct keyring *keyring);

/* Gives whom it stands for, or a FAULT_SIGNED_OUT. */
void token_find(struct span secret, principal_cb *done, void *arg);

/* For an edit: removes the token, and has that audited. */
void keyring_revoke(struct keyring *keyring, const struct principal *who, struct token *token);

#endif
