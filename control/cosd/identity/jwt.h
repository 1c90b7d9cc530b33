/* Signed JSON Web Tokens (RS256 and ES256), and the key sets that check them. No I/O. */
#ifndef COS_COSD_IDENTITY_JWT_H
#define COS_COSD_IDENTITY_JWT_H

#include <openssl/types.h>

#include "base/buf.h"
#include "data/fault.h"

enum { JWT_KEYS_MAX = 64 };

enum jwt_algorithm { JWT_RS256, JWT_ES256 };

/* All zeros is an empty set. */
struct jwt_keys {
    size_t count;
    struct jwt_key {
        char *id; /* empty if it has none */
        enum jwt_algorithm algorithm;
        EVP_PKEY *public;
    } at[JWT_KEYS_MAX];
};

/*
 * Replaces `keys` with the usable ones of a JWKS, which may be none. False, leaving them as they
 * were, if `document` is NULL or is no JWKS.
 */
bool jwt_keys_replace(struct jwt_keys *keys, const json_t *document);

struct jwt {
    enum jwt_algorithm algorithm;
    json_t *header;
    json_t *claims;          /* anybody's word, until jwt_verify() has passed */
    struct span signed_part; /* points into the text */
    struct buf signature;
};

/* Returns NULL, or a constant that says what is wrong. Either way, jwt_free() must follow. */
const char *jwt_parse(struct span text, struct jwt *token);
void jwt_free(struct jwt *token);

enum jwt_verdict { JWT_GENUINE, JWT_FORGED, JWT_UNKNOWN_KEY };

enum jwt_verdict jwt_verify(const struct jwt *token, const struct jwt_keys *keys);

/* Checks issuer, audience and times, as jwt_parse() reports. Times are milliseconds since 1970. */
const char *jwt_check_claims(const struct jwt *token, const char *issuer, const char *audience,
                             int64_t now, int64_t *expires);

#endif
