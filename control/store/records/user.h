/* A user, and what a sign-in link or a session stands for. */
#ifndef COS_STORE_RECORDS_USER_H
#define COS_STORE_RECORDS_USER_H

#include "data/codec.h"

struct user {
    struct pool *pool;
    const char *id, *name;
};

struct login {
    RECORD_HEADER;
    const char *user, *name;
    int64_t created, expires; /* or 0, for never */
    const char *gadget;       /* where a link leads; or NULL */
};

extern const struct record_type login_type;

#endif
