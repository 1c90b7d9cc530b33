/* Users, and the credentials that stand for them. Only a secret's hash ever reaches Redis. */
#ifndef COS_STORE_USERS_USERS_H
#define COS_STORE_USERS_USERS_H

#include "op/op.h"
#include "store/records/user.h"

enum login_kind { LOGIN_LINK, LOGIN_SESSION };

OP_RESULT(user, struct user);
OP_RESULT(login, struct login);

/* Creates the user at the first mention of this (normalised) name. */
void store_find_user(const char *name, user_cb *done, void *arg);

/* It lets nobody in once it has expired, and is removed some time later. */
void store_put_login(enum login_kind kind, struct span secret, const struct login *login,
                     value_cb *done, void *arg);

/* By the hash of its cookie. Gives it, or NULL. */
void store_get_session(const char *hash, login_cb *done, void *arg);

/* Gives it, or NULL. Of several who take it, only one gets it. */
void store_take_login(enum login_kind kind, struct span secret, login_cb *done, void *arg);

#endif
