/*
 * Users' accounts with outside services, and their OAuth flows. An account's record is:
 *
 *   id, user, gatekeeper, created
 *   site, api     the service that it is with; each may be absent
 *   identity      who the service says that it is; or absent
 *   method        "token", "oauth" or "none"
 *   secret        sealed (store/users/seal.h): {token, refreshToken?, refreshAt?}
 *   expired       true once the service has refused it
 *   claim         {id, until}, while a node is refreshing it
 *
 * Nothing here checks who is asking.
 */
#ifndef COS_STORE_USERS_ACCOUNTS_H
#define COS_STORE_USERS_ACCOUNTS_H

#include "store/redis/store.h"

enum { ACCOUNTS_MAX = 100, FLOWS_KEPT = 10 }; /* for each user */

/* Gives the record, or NULL. */
void store_get_account(const char *user, const char *id, value_cb *done, void *arg);

/* Gives an array of records, oldest first. */
void store_list_accounts(const char *user, value_cb *done, void *arg);

/* What an edit decides. All zeros changes nothing. */
struct account_change {
    json_t *record; /* borrowed: one of those that it was shown, or a new one */
    bool remove;
    json_t *entry;      /* for the audit log, or NULL; it is taken */
    struct fault fault; /* refuses the change, if it has a message */
};

/*
 * Shows `edit` the user's records and stores what it decides, atomically; it is asked again if they
 * change meanwhile. Gives the record that it chose, or NULL.
 */
typedef void account_edit(void *arg, json_t *accounts, struct account_change *change);
void store_edit_accounts(const char *user, account_edit *edit, value_cb *done, void *arg);

/* The record with this id in such an array. Borrowed; or NULL. */
json_t *accounts_find(json_t *accounts, const char *id);

/* A flow is a record with a `state`. Only the latest few are kept, for `lifetime_ms` at least. */
void store_put_flow(const char *user, const json_t *flow, uint64_t lifetime_ms, value_cb *done,
                    void *arg);

/* Gives the flow, or NULL. Of several who take it, only one gets it. */
void store_take_flow(const char *user, const char *state, value_cb *done, void *arg);

#endif
