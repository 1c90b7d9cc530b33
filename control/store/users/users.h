/* Users, and the credentials that stand for them. Only a secret's hash ever reaches Redis. */
#ifndef COS_STORE_USERS_USERS_H
#define COS_STORE_USERS_USERS_H

#include "store/redis/store.h"

enum credential_kind { CREDENTIAL_LOGIN, CREDENTIAL_SESSION };

/* Gives {user: id, name}, creating the user at the first mention of this (normalised) name. */
void store_find_user(const char *name, value_cb *done, void *arg);

/* `record` is such a user and more. It is forgotten after `lifetime_ms`, unless that is 0. */
void store_put_credential(enum credential_kind kind, struct span secret, const json_t *record,
                          uint64_t lifetime_ms, value_cb *done, void *arg);

/* Each gives the record, or NULL. Of several who take one credential, only one gets it. */
void store_get_credential(enum credential_kind kind, struct span secret, value_cb *done, void *arg);
void store_take_credential(enum credential_kind kind, struct span secret, value_cb *done,
                           void *arg);

/* The same for a session, by the hash of its cookie. */
void store_get_session(const char *hash, value_cb *done, void *arg);

#endif
