/* A user's agents and tokens. Nothing here checks who is asking. */
#ifndef COS_STORE_USERS_KEYRING_H
#define COS_STORE_USERS_KEYRING_H

#include "op/op.h"
#include "store/records/agent.h"

/* Each table is oldest first. */
struct keyring {
    struct pool *pool;
    struct agents agents;
    struct tokens tokens;
    json_t *entries; /* for the audit log, to which an edit appends */
};

OP_RESULT(keyring, struct keyring);
OP_RESULT(agent, struct agent);
OP_RESULT(token, struct token);

void keyring_load(const char *user, keyring_cb *done, void *arg);

/* Gives the token, or NULL. */
void keyring_get_token(const char *user, const char *id, token_cb *done, void *arg);

/* Does no I/O, and may be called again with a newer keyring. False, with `fault`, to refuse. */
typedef bool keyring_edit(struct keyring *keyring, void *arg, struct fault *fault);

/* Stores what `edit` changes, atomically, and gives the keyring as it left it. */
void keyring_change(const char *user, keyring_edit *edit, keyring_cb *done, void *arg);

#endif
