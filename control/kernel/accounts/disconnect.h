/*
 * Disconnecting an account, and bringing back what used it.
 *
 * Bindings, sources and observers name an account by its id, in ledgers that no one transaction
 * could reach. So none of them is touched. A disconnected account is remembered, with no secret.
 * Restoring it gives its id to the account that the same person has connected since, which goes on
 * answering to its own as well.
 */
#ifndef COS_KERNEL_ACCOUNTS_DISCONNECT_H
#define COS_KERNEL_ACCOUNTS_DISCONNECT_H

#include "kernel/core/principal.h"
#include "store/users/accounts.h"

/*
 * Each is for one of `who`'s own. This one stops its running gatekeepers, and waits a little for
 * its provider to revoke it. It gives the API's DisconnectedAccount.
 */
void account_disconnect(struct principal *who, const char *id, value_cb *done, void *arg);

/* Gives the connected account that now has this id. */
void account_restore(struct principal *who, struct span id, account_cb *done, void *arg);

/* For good: what used it can then never be brought back. */
void account_forget(struct principal *who, struct span id, value_cb *done, void *arg);

/* As the API shows one of `list`'s disconnected accounts. */
json_t *disconnected_metadata(const struct account_list *list, const struct account *account);

#endif
