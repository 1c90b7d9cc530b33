/* Encryption for the secrets that cosd must be able to read back. docs/storage.md has the form. */
#ifndef COS_STORE_USERS_SEAL_H
#define COS_STORE_USERS_SEAL_H

#include <jansson.h>

#include "base/span.h"

enum { SEAL_SECRET_MIN = 32 };

/* Keys are derived from the operator's secrets, which are kept. The second only opens. */
void seal_set_keys(struct span secret, struct span fallback_secret);
bool seal_has_key(void);

/* A new string that holds the object `value`, and opens only with the same `context`. */
json_t *seal(const json_t *value, const char *context);

/* The object again; or NULL if the key, the context or any byte differs. */
json_t *unseal(const json_t *sealed, const char *context);

/* Whether it names the key that seal() uses. */
bool seal_is_current(const json_t *sealed);

#endif
