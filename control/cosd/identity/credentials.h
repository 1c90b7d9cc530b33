/* Credentials as HTTP carries them. */
#ifndef COS_COSD_IDENTITY_CREDENTIALS_H
#define COS_COSD_IDENTITY_CREDENTIALS_H

#include "cosd/channels/request.h"
#include "kernel/identity/credentials.h"

#define SESSION_COOKIE "cos_session"

/* The spans point into the request's fields. */
struct credentials credentials_of(const struct request *request);

/* What follows "Bearer". Its `data` is NULL for any other scheme. */
struct span bearer_of(struct span header);

/* Its `data` is NULL if the request has none of that name. */
struct span cookie_find(const struct request *request, const char *name);

/* Has the reply set a cookie; or, with no lifetime, remove it. */
void cookie_set(struct request *request, const char *name, const char *secret,
                uint64_t lifetime_ms);

#endif
