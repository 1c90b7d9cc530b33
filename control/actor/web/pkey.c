/*
 * "native:pkey": the public-key primitives under crypto.subtle. Script checks parameters and key
 * usage, and has "native:openssl" start the library first.
 */
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include "actor/engine/handle.h"
#include "actor/engine/natives.h"
#include "actor/web/openssl.h"

#define PARTS_MAX 8

struct kind {
    const char *name, *type, *group;
    size_t strings; /* how many parts are strings of bytes; those after them are numbers */
    const char *parts[PARTS_MAX];
};

static const struct kind kinds[] = {
    { "P-256", "EC", "prime256v1", 1, { "pub", "priv" } },
    { "P-384", "EC", "secp384r1", 1, { "pub", "priv" } },
    { "P-521", "EC", "secp521r1", 1, { "pub", "priv" } },
    { "Ed25519", "ED25519", NULL, 2, { "pub", "priv" } },
    { "X25519", "X25519", NULL, 2, { "pub", "priv" } },
    { "RSA", "RSA",
      .parts = { "n", "e", "d", "rsa-factor1", "rsa-factor2", "rsa-exponent1", "rsa-exponent2",
                 "rsa-coefficient1" } },
};

static void key_free(void *object)
{
    EVP_PKEY_free(object);
}

static const struct handle_kind key_handle = { key_free, false };

static const struct kind *get_kind(JSValueRef value)
{
    const char *name = openssl_name(value);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return &kinds[i];
    js_throw("TypeError", "There is no such kind of key.");
    return NULL;
}

/* The key if `ok`, else undefined. Takes over `key`. */
static JSValueRef finish_key(bool ok, EVP_PKEY *key)
{
    ERR_clear_error();
    if (ok)
        return handle_new(&key_handle, key);
    EVP_PKEY_free(key);
    return js_undefined;
}

static bool key_is(EVP_PKEY *key, const struct kind *kind)
{
    char group[32];
    if (!key || !EVP_PKEY_is_a(key, kind->type))
        return false;
    return !kind->group || (EVP_PKEY_get_group_name(key, group, sizeof group, NULL) &&
                            strcmp(group, kind->group) == 0);
}

/* Checks a key on a NIST curve, and has it written in the usual form, whichever it came in. */
static bool key_settle(EVP_PKEY *key, const struct kind *kind, bool private)
{
    if (!kind->group)
        return true;
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new(key, NULL);
    bool ok = state && (private ? EVP_PKEY_check(state) : EVP_PKEY_public_check_quick(state)) > 0;
    EVP_PKEY_CTX_free(state);
    return ok && EVP_PKEY_set_utf8_string_param(key, "point-format", "uncompressed") &&
           EVP_PKEY_set_utf8_string_param(key, "encoding", "named_curve");
}

static JSValueRef generate(const JSValueRef *argv)
{
    int32_t bits = js_get_int(argv[1]), exponent = js_get_int(argv[2]);
    const struct kind *kind = get_kind(argv[0]);
    if (!kind)
        return NULL;
    OSSL_PARAM rsa[] = { OSSL_PARAM_int32("bits", &bits), OSSL_PARAM_uint32("e", &exponent),
                         OSSL_PARAM_END };
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new_from_name(NULL, kind->type, NULL);
    bool ok = state && EVP_PKEY_keygen_init(state) > 0 &&
              (!kind->group || EVP_PKEY_CTX_set_group_name(state, kind->group) > 0) &&
              (!bits || EVP_PKEY_CTX_set_params(state, rsa) > 0) &&
              EVP_PKEY_keygen(state, &key) > 0;
    EVP_PKEY_CTX_free(state);
    return finish_key(ok, key);
}

static bool key_build(const struct kind *kind, const struct span parts[PARTS_MAX], EVP_PKEY **out)
{
    BIGNUM *numbers[PARTS_MAX] = { 0 };
    OSSL_PARAM_BLD *list = OSSL_PARAM_BLD_new();
    bool ok =
        list && (!kind->group || OSSL_PARAM_BLD_push_utf8_string(list, "group", kind->group, 0));
    for (size_t i = 0; ok && i < PARTS_MAX && kind->parts[i]; i++) {
        const char *name = kind->parts[i];
        if (parts[i].len && i < kind->strings)
            ok = OSSL_PARAM_BLD_push_octet_string(list, name, parts[i].data, parts[i].len);
        else if (parts[i].len)
            ok = (numbers[i] = BN_bin2bn(BYTES(parts[i]), (int)parts[i].len, NULL)) &&
                 OSSL_PARAM_BLD_push_BN(list, name, numbers[i]);
    }
    OSSL_PARAM *params = ok ? OSSL_PARAM_BLD_to_param(list) : NULL;
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new_from_name(NULL, kind->type, NULL);
    ok = params && state && EVP_PKEY_fromdata_init(state) > 0 &&
         EVP_PKEY_fromdata(state, out, EVP_PKEY_KEYPAIR, params) > 0;
    EVP_PKEY_CTX_free(state);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(list);
    for (size_t i = 0; i < PARTS_MAX; i++)
        BN_clear_free(numbers[i]);
    return ok && key_settle(*out, kind, parts[1].len > 0);
}

static JSValueRef build(const JSValueRef *argv)
{
    struct span parts[PARTS_MAX] = { 0 };
    const struct kind *kind = get_kind(argv[0]);
    if (!kind)
        return NULL;
    for (int i = 1; i <= PARTS_MAX && !JSValueIsUndefined(js, argv[i]); i++)
        if (!js_get_bytes(argv[i], &parts[i - 1]))
            return NULL;
    EVP_PKEY *key = NULL;
    bool ok = key_build(kind, parts, &key);
    return finish_key(ok, key);
}

static JSValueRef decode(const JSValueRef *argv)
{
    struct span der;
    bool private = js_get_bool(argv[1]);
    const struct kind *kind = get_kind(argv[0]);
    if (!kind || !js_get_bytes(argv[2], &der))
        return NULL;
    const unsigned char *at = BYTES(der);
    EVP_PKEY *key = (private ? d2i_AutoPrivateKey : d2i_PUBKEY)(NULL, &at, (long)der.len);
    bool ok = key_is(key, kind) && at == BYTES(der) + der.len && key_settle(key, kind, private);
    return finish_key(ok, key);
}

static JSValueRef encode(const JSValueRef *argv)
{
    bool private = js_get_bool(argv[1]);
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    if (!key)
        return NULL;
    unsigned char *der = NULL;
    PKCS8_PRIV_KEY_INFO *info = private ? EVP_PKEY2PKCS8(key) : NULL;
    int size = private ? (info ? i2d_PKCS8_PRIV_KEY_INFO(info, &der) : 0) : i2d_PUBKEY(key, &der);
    struct buf out = { 0 };
    if (size > 0)
        buf_put(&out, der, (size_t)size);
    OPENSSL_free(der);
    PKCS8_PRIV_KEY_INFO_free(info);
    return openssl_finish(size > 0, &out);
}

/* Makes room for any part or result of `key`, and leaves its size in out->len. */
static unsigned char *reserve(struct buf *out, EVP_PKEY *key)
{
    size_t size = (size_t)EVP_PKEY_get_size(key);
    unsigned char *to = (unsigned char *)buf_reserve(out, size);
    out->len = size;
    return to;
}

static JSValueRef part(const JSValueRef *argv)
{
    size_t index = js_get_size(argv[2]);
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    const struct kind *kind = key ? get_kind(argv[1]) : NULL;
    if (!kind)
        return NULL;
    const char *name = index < PARTS_MAX ? kind->parts[index] : NULL;
    if (!name)
        return js_undefined;
    struct buf out = { 0 };
    unsigned char *to = reserve(&out, key);
    if (index < kind->strings)
        return openssl_finish(EVP_PKEY_get_octet_string_param(key, name, to, out.len, &out.len),
                              &out);
    BIGNUM *number = NULL;
    bool ok = EVP_PKEY_get_bn_param(key, name, &number) && (size_t)BN_num_bytes(number) <= out.len;
    out.len = ok ? (size_t)BN_bn2bin(number, to) : 0;
    BN_clear_free(number);
    return openssl_finish(ok, &out);
}

/* Verifies if it is given a signature, and otherwise signs. */
static JSValueRef sign_or_verify(const JSValueRef *argv)
{
    int32_t salt = js_get_int(argv[2]);
    bool signs = JSValueIsUndefined(js, argv[4]);
    struct span data, signature = { 0 };
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    if (!key || !js_get_bytes(argv[3], &data) || (!signs && !js_get_bytes(argv[4], &signature)))
        return NULL;
    const char *hash = openssl_name(argv[1]);
    struct buf out = { 0 };
    EVP_PKEY_CTX *inner;
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    bool ok = state &&
              (signs ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex)(
                  state, &inner, *hash ? hash : NULL, NULL, NULL, key, NULL) > 0 &&
              (salt < 0 || (EVP_PKEY_CTX_set_rsa_padding(inner, RSA_PKCS1_PSS_PADDING) > 0 &&
                            EVP_PKEY_CTX_set_rsa_pss_saltlen(inner, salt) > 0));
    if (ok && signs)
        ok = EVP_DigestSign(state, reserve(&out, key), &out.len, BYTES(data), data.len) > 0;
    else if (ok)
        ok = EVP_DigestVerify(state, BYTES(signature), signature.len, BYTES(data), data.len) > 0;
    EVP_MD_CTX_free(state);
    ERR_clear_error();
    return signs ? openssl_finish(ok, &out) : js_new_bool(ok);
}

static JSValueRef oaep(const JSValueRef *argv)
{
    struct span data, label;
    bool encrypt = js_get_bool(argv[2]);
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    if (!key || !js_get_bytes(argv[3], &data) || !js_get_bytes(argv[4], &label))
        return NULL;
    OSSL_PARAM params[] = {
        OSSL_PARAM_construct_utf8_string("pad-mode", (char *)"oaep", 0),
        OSSL_PARAM_construct_utf8_string("digest", openssl_name(argv[1]), 0),
        OSSL_PARAM_construct_octet_string("oaep-label", (void *)BYTES(label), label.len),
        OSSL_PARAM_END,
    };
    struct buf out = { 0 };
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new(key, NULL);
    bool ok = state &&
              (encrypt ? EVP_PKEY_encrypt_init_ex : EVP_PKEY_decrypt_init_ex)(state, params) > 0 &&
              (encrypt ? EVP_PKEY_encrypt : EVP_PKEY_decrypt)(state, reserve(&out, key), &out.len,
                                                              BYTES(data), data.len) > 0;
    EVP_PKEY_CTX_free(state);
    return openssl_finish(ok, &out);
}

static JSValueRef agree(const JSValueRef *argv)
{
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    EVP_PKEY *peer = key ? handle_get(argv[1], &key_handle) : NULL;
    if (!peer)
        return NULL;
    struct buf out = { 0 };
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new(key, NULL);
    bool ok = state && EVP_PKEY_derive_init(state) > 0 &&
              EVP_PKEY_derive_set_peer_ex(state, peer, 0) > 0 && /* key_settle() has checked it */
              EVP_PKEY_derive(state, reserve(&out, key), &out.len) > 0;
    EVP_PKEY_CTX_free(state);
    return openssl_finish(ok, &out);
}

static const struct native_function functions[] = {
    { "generate", generate },     { "build", build }, { "decode", decode },
    { "encode", encode },         { "part", part },   { "sign", sign_or_verify },
    { "verify", sign_or_verify }, { "oaep", oaep },   { "agree", agree },
};

const struct native pkey_native = { "pkey", functions, COUNT_OF(functions), NULL };
