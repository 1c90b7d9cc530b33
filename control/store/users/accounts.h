/* Users' accounts, and their OAuth flows. Nothing here checks who is asking. */
#ifndef COS_STORE_USERS_ACCOUNTS_H
#define COS_STORE_USERS_ACCOUNTS_H

#include "op/op.h"
#include "store/records/account.h"
#include "store/redis/store.h"

enum { ACCOUNTS_MAX = 100, FLOWS_KEPT = 10 }; /* for each user, who has as many disconnected */
enum { OTHER_IDS_MAX = 100 };                 /* for each account */

/* One user's, oldest first. */
struct account_list {
    struct pool *pool;
    struct accounts all;
    struct accounts disconnected; /* only in an edit, and from store_list_all_accounts() */
    json_t *entry;                /* for the audit log, which an edit may set */
};

OP_RESULT(account, struct account);
OP_RESULT(account_list, struct account_list);

/* By any of its ids. Gives NULL if there is none, or it is disconnected. */
void store_get_account(const char *user, const char *id, account_cb *done, void *arg);

void store_list_accounts(const char *user, account_list_cb *done, void *arg);
void store_list_all_accounts(const char *user, account_list_cb *done, void *arg);

/* Does no I/O, and may be called again with a newer list. False, with `fault`, to refuse. */
typedef bool account_edit(struct account_list *accounts, void *arg, struct fault *fault);

/* Stores what `edit` changes, atomically, and gives the list as it left it. */
void store_edit_accounts(const char *user, account_edit *edit, account_list_cb *done, void *arg);

/* A flow is a record with a `state`. Only the latest few are kept, for `lifetime_ms` at least. */
void store_put_flow(const char *user, const json_t *flow, uint64_t lifetime_ms, value_cb *done,
                    void *arg);

/* Gives the flow, or NULL. Of several who take it, only one gets it. */
void store_take_flow(const char *user, const char *state, value_cb *done, void *arg);

#endif
