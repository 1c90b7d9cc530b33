/* Credentials as HTTP carries them. */
#ifndef COS_COSD_CREDENTIALS_H
#define COS_COSD_CREDENTIALS_H

#include "cosd/request.h"

/* The spans point into the request's fields. */
struct credentials credentials_of(const struct request *request);

/* Has the reply set the session cookie; or, with no lifetime, remove it. */
void credentials_set_cookie(struct request *request, const char *secret, uint64_t lifetime_ms);

#endif
