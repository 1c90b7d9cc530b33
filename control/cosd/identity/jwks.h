/* The keys of COS_JWT_KEYS, kept fresh. docs/proxies.md has the timing. */
#ifndef COS_COSD_IDENTITY_JWKS_H
#define COS_COSD_IDENTITY_JWKS_H

#include "cosd/identity/jwt.h"
#include "data/fault.h"

/* A URL or a file. A bad one ends the program; a URL is not fetched until it is needed. */
void jwks_open(const char *source, uint64_t refresh_ms);

/* NULL if there are none, or they are too old to be believed. Valid until the loop runs again. */
const struct jwt_keys *jwks_current(void);

/*
 * Calls back once the keys have been read again; or without that, if it is too soon for that or
 * too many wait.
 */
void jwks_await_fresh(value_cb *done, void *arg);

#endif
