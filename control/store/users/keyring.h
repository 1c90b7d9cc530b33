/*
 * A user's agents and bearer tokens. Nothing here checks who is asking. A keyring is two tables,
 * each by id:
 *
 *   agents   {id, name, created}
 *   tokens   {id, name: the user's, hash, created, expires, label?, agent?, agentName?}; a
 * renewable one also has client, secretLifetime, secretExpires, refreshHash and spentHash?
 */
#ifndef COS_STORE_USERS_KEYRING_H
#define COS_STORE_USERS_KEYRING_H

#include "store/redis/store.h"

void keyring_load(const char *user, value_cb *done, void *arg);

/* Gives the row, or NULL. */
void keyring_get_token(const char *user, const char *id, value_cb *done, void *arg);

/*
 * Edits `keyring`, appends audit entries to `entries`, and returns a new result; or NULL, with
 * `fault`. It may be called again, with a newer keyring.
 */
typedef json_t *keyring_edit(json_t *keyring, json_t *input, json_t *entries, struct fault *fault);

/* Takes `input`. Stores what `edit` changed, atomically, and gives its result. */
void keyring_change(const char *user, keyring_edit *edit, json_t *input, value_cb *done, void *arg);

/* Stores the record (store/gadgets/gadgets.h) under which an agent's ledger is kept, unless it
 * exists. */
void store_ensure_agent(const json_t *record, value_cb *done, void *arg);

#endif
