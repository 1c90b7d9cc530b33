#include "cosd/identity/jwt.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#include "base/base64.h"
#include "rpc/json.h"

enum { RSA_BITS_MIN = 2048, RSA_BITS_MAX = 8192, P256_SIZE = 32, CLOCK_SKEW_MS = 60 * 1000 };

#define YEAR_10000 253402300800.0

static const char *const algorithm_names[] = { [JWT_RS256] = "RS256", [JWT_ES256] = "ES256" };

static struct span member(const json_t *object, const char *name)
{
    return value_span(json_object_get(object, name));
}

static bool absent_or(const json_t *object, const char *name, const char *text)
{
    return !json_object_get(object, name) || span_is(member(object, name), text);
}

static BIGNUM *number_of(const char *bytes, size_t len)
{
    return BN_bin2bn((const unsigned char *)bytes, (int)len, NULL);
}

static EVP_PKEY *key_build(const char *type, OSSL_PARAM_BLD *builder)
{
    EVP_PKEY *key = NULL;
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    if (params && context && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(params);
    return key;
}

static BIGNUM *number_member(const json_t *jwk, const char *name)
{
    struct buf bytes = { 0 };
    BIGNUM *number =
        base64url_decode(&bytes, member(jwk, name)) ? number_of(bytes.data, bytes.len) : NULL;
    buf_free(&bytes);
    return number;
}

static EVP_PKEY *rsa_key(const json_t *jwk, OSSL_PARAM_BLD *builder)
{
    BIGNUM *n = number_member(jwk, "n"), *e = number_member(jwk, "e");
    bool ok = n && e && BN_num_bits(n) >= RSA_BITS_MIN && BN_num_bits(n) <= RSA_BITS_MAX &&
              BN_num_bits(e) > 1 && OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, n) &&
              OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, e);
    EVP_PKEY *key = ok ? key_build("RSA", builder) : NULL;
    BN_free(n);
    BN_free(e);
    return key;
}

static EVP_PKEY *p256_key(const json_t *jwk, OSSL_PARAM_BLD *builder)
{
    unsigned char point[1 + 2 * P256_SIZE] = { POINT_CONVERSION_UNCOMPRESSED };
    BIGNUM *x = number_member(jwk, "x"), *y = number_member(jwk, "y");
    bool ok =
        x && y && span_is(member(jwk, "crv"), "P-256") &&
        BN_bn2binpad(x, point + 1, P256_SIZE) > 0 &&
        BN_bn2binpad(y, point + 1 + P256_SIZE, P256_SIZE) > 0 &&
        OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0) &&
        OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point);
    BN_free(x);
    BN_free(y);
    return ok ? key_build("EC", builder) : NULL;
}

/* A key's type fixes its algorithm, so a token cannot have it used in another way. */
static bool key_read(struct jwt_key *key, const json_t *jwk)
{
    bool rsa = span_is(member(jwk, "kty"), "RSA");
    key->algorithm = rsa ? JWT_RS256 : JWT_ES256;
    if ((!rsa && !span_is(member(jwk, "kty"), "EC")) || !absent_or(jwk, "use", "sig") ||
        !absent_or(jwk, "alg", algorithm_names[key->algorithm]))
        return false;
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    key->public = !builder ? NULL : rsa ? rsa_key(jwk, builder) : p256_key(jwk, builder);
    OSSL_PARAM_BLD_free(builder);
    key->id = key->public ? span_dup(member(jwk, "kid")) : NULL;
    return key->public != NULL;
}

bool jwt_keys_replace(struct jwt_keys *keys, const json_t *document)
{
    const json_t *list = json_object_get(document, "keys");
    if (!json_is_array(list))
        return false;
    for (size_t i = 0; i < keys->count; i++) {
        free(keys->at[i].id);
        EVP_PKEY_free(keys->at[i].public);
    }
    keys->count = 0;
    for (size_t i = 0; i < json_array_size(list) && keys->count < JWT_KEYS_MAX; i++)
        keys->count += key_read(&keys->at[keys->count], json_array_get(list, i));
    ERR_clear_error();
    return true;
}

/* Takes a part and the dot after it. Returns its value, or NULL. */
static json_t *take_part(struct span *text)
{
    const char *dot = text->len ? memchr(text->data, '.', text->len) : NULL;
    struct span part;
    struct buf bytes = { 0 };
    json_t *value = NULL;
    if (dot && span_take(text, (size_t)(dot - text->data), &part) && span_take_prefix(text, ".") &&
        base64url_decode(&bytes, part))
        value = json_loadb(bytes.data, bytes.len, JSON_REJECT_DUPLICATES, NULL);
    buf_free(&bytes);
    return value;
}

const char *jwt_parse(struct span text, struct jwt *token)
{
    struct span rest = text;
    *token = (struct jwt){ .header = take_part(&rest) };
    token->claims = take_part(&rest);
    if (!json_is_object(token->header) || !json_is_object(token->claims))
        return "it is not a signed JWT";
    token->signed_part = (struct span){ text.data, text.len - rest.len - 1 };
    struct span algorithm = member(token->header, "alg");
    token->algorithm = span_is(algorithm, algorithm_names[JWT_ES256]) ? JWT_ES256 : JWT_RS256;
    if (!span_is(algorithm, algorithm_names[token->algorithm]))
        return "its algorithm is neither RS256 nor ES256";
    if (json_object_get(token->header, "crit"))
        return "it needs an extension";
    return base64url_decode(&token->signature, rest) ? NULL : "its signature is malformed";
}

void jwt_free(struct jwt *token)
{
    json_decref(token->header);
    json_decref(token->claims);
    buf_free(&token->signature);
}

static bool verify_bytes(EVP_PKEY *key, struct span text, const void *signature, size_t len)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
              EVP_DigestVerify(context, signature, len, (const void *)text.data, text.len) == 1;
    EVP_MD_CTX_free(context);
    return ok;
}

/* A token has the two numbers side by side, and OpenSSL wants them in DER. */
static bool verify_p256(EVP_PKEY *key, struct span text, struct span signature)
{
    if (signature.len != (size_t)2 * P256_SIZE)
        return false;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    BIGNUM *r = number_of(signature.data, P256_SIZE);
    BIGNUM *s = number_of(signature.data + P256_SIZE, P256_SIZE);
    unsigned char *der = NULL;
    int len = 0;
    if (pair && ECDSA_SIG_set0(pair, r, s)) {
        len = i2d_ECDSA_SIG(pair, &der);
    } else {
        BN_free(r);
        BN_free(s);
    }
    bool ok = len > 0 && verify_bytes(key, text, der, (size_t)len);
    OPENSSL_free(der);
    ECDSA_SIG_free(pair);
    return ok;
}

enum jwt_verdict jwt_verify(const struct jwt *token, const struct jwt_keys *keys)
{
    struct span id = member(token->header, "kid"), signature = buf_span(&token->signature);
    enum jwt_verdict verdict = JWT_UNKNOWN_KEY;
    for (size_t i = 0; i < keys->count && verdict != JWT_GENUINE; i++) {
        const struct jwt_key *key = &keys->at[i];
        if (key->algorithm != token->algorithm || (id.len && !span_is(id, key->id)))
            continue;
        if (key->algorithm == JWT_ES256
                ? verify_p256(key->public, token->signed_part, signature)
                : verify_bytes(key->public, token->signed_part, signature.data, signature.len))
            verdict = JWT_GENUINE;
        else if (id.len)
            verdict = JWT_FORGED;
    }
    ERR_clear_error();
    return verdict;
}

static bool read_time(const json_t *seconds, int64_t *ms)
{
    double value = json_number_value(seconds);
    *ms = value < 0 ? 0 : (int64_t)((value < YEAR_10000 ? value : YEAR_10000) * 1000);
    return json_is_number(seconds);
}

static bool names_audience(const json_t *claim, const char *audience)
{
    for (size_t i = 0; i < json_array_size(claim); i++)
        if (span_is(value_span(json_array_get(claim, i)), audience))
            return true;
    return span_is(value_span(claim), audience);
}

const char *jwt_check_claims(const struct jwt *token, const char *issuer, const char *audience,
                             int64_t now, int64_t *expires)
{
    if (!span_is(member(token->claims, "iss"), issuer))
        return "it is from another issuer";
    if (!names_audience(json_object_get(token->claims, "aud"), audience))
        return "it is for another audience";
    if (!read_time(json_object_get(token->claims, "exp"), expires))
        return "it has no expiry";
    if (*expires <= now)
        return "it has expired";
    int64_t begins;
    const json_t *not_before = json_object_get(token->claims, "nbf");
    if (not_before && (!read_time(not_before, &begins) || begins > now + CLOCK_SKEW_MS))
        return "it is not valid yet";
    return NULL;
}
