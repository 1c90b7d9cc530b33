/*
 * The input is a key set, a header, claims and a signature, a line each. The last three are tried
 * as they stand, and encoded as a token's parts.
 */
#include "base/base64.h"
#include "cosd/identity/jwt.h"
#include "fuzz.h"

static void check(struct span text, const struct jwt_keys *keys)
{
    struct jwt token;
    int64_t now = 1000000, expires;
    if (!jwt_parse(text, &token)) {
        REQUIRE(token.signed_part.data == text.data && text.data[token.signed_part.len] == '.');
        REQUIRE(jwt_verify(&token, keys) != JWT_GENUINE); /* no seed is signed */
        REQUIRE(jwt_check_claims(&token, "issuer", "audience", now, &expires) || expires > now);
    }
    jwt_free(&token);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct jwt_keys keys;
    struct span in = fuzz_input(data, size), part;
    if (!fuzz_take_part(&in, '\n', &part))
        return 0;
    json_t *document = json_loadb(part.data, part.len, 0, NULL);
    jwt_keys_replace(&keys, document);
    json_decref(document);
    check(in, &keys);

    struct buf token = { 0 };
    while (fuzz_take_part(&in, '\n', &part)) {
        base64_encode(&token, part);
        buf_put_text(&token, in.len ? "." : "");
    }
    check(buf_span(&token), &keys);
    buf_free(&token);
    return 0;
}
