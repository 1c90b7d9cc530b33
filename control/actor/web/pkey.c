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
#include "actor/web/natives.h"

#define BYTES(span) ((const unsigned char *)((span).len ? (span).data : ""))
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

static bool key_generate(const struct kind *kind, size_t bits, unsigned exponent, EVP_PKEY **out)
{
    OSSL_PARAM rsa[] = { OSSL_PARAM_size_t("bits", &bits), OSSL_PARAM_uint("e", &exponent),
                         OSSL_PARAM_END };
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new_from_name(NULL, kind->type, NULL);
    bool ok = state && EVP_PKEY_keygen_init(state) > 0 &&
              (!kind->group || EVP_PKEY_CTX_set_group_name(state, kind->group) > 0) &&
              (!bits || EVP_PKEY_CTX_set_params(state, rsa) > 0) && EVP_PKEY_keygen(state, out) > 0;
    EVP_PKEY_CTX_free(state);
    return ok;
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

static bool key_decode(const struct kind *kind, bool private, struct span der, EVP_PKEY **out)
{
    const unsigned char *at = BYTES(der);
    *out = (private ? d2i_AutoPrivateKey : d2i_PUBKEY)(NULL, &at, (long)der.len);
    return key_is(*out, kind) && at == BYTES(der) + der.len && key_settle(*out, kind, private);
}

static bool key_encode(EVP_PKEY *key, bool private, struct buf *out)
{
    unsigned char *der = NULL;
    PKCS8_PRIV_KEY_INFO *info = private ? EVP_PKEY2PKCS8(key) : NULL;
    int size = private ? (info ? i2d_PKCS8_PRIV_KEY_INFO(info, &der) : 0) : i2d_PUBKEY(key, &der);
    if (size > 0)
        buf_put_span(out, (struct span){ (const char *)der, (size_t)size });
    OPENSSL_free(der);
    PKCS8_PRIV_KEY_INFO_free(info);
    return size > 0;
}

/* Makes room for any part or result of `key`, and leaves its size in out->len. */
static unsigned char *reserve(struct buf *out, EVP_PKEY *key)
{
    size_t size = (size_t)EVP_PKEY_get_size(key);
    unsigned char *to = (unsigned char *)buf_reserve(out, size);
    out->len = size;
    return to;
}

static bool key_part(EVP_PKEY *key, const struct kind *kind, size_t index, struct buf *out)
{
    if (index >= PARTS_MAX || !kind->parts[index])
        return false;
    unsigned char *to = reserve(out, key);
    if (index < kind->strings)
        return EVP_PKEY_get_octet_string_param(key, kind->parts[index], to, out->len, &out->len);
    BIGNUM *number = NULL;
    bool ok = EVP_PKEY_get_bn_param(key, kind->parts[index], &number) &&
              (size_t)BN_num_bytes(number) <= out->len;
    out->len = ok ? (size_t)BN_bn2bin(number, to) : 0;
    BN_clear_free(number);
    return ok;
}

/* Signs into `out`, or if that is NULL verifies `signature`. */
static bool key_sign(EVP_PKEY *key, const char *hash, int salt, struct span data,
                     struct span signature, struct buf *out)
{
    EVP_PKEY_CTX *inner;
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    bool ok = state &&
              (out ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex)(
                  state, &inner, *hash ? hash : NULL, NULL, NULL, key, NULL) > 0 &&
              (salt < 0 || (EVP_PKEY_CTX_set_rsa_padding(inner, RSA_PKCS1_PSS_PADDING) > 0 &&
                            EVP_PKEY_CTX_set_rsa_pss_saltlen(inner, salt) > 0));
    if (ok && out)
        ok = EVP_DigestSign(state, reserve(out, key), &out->len, BYTES(data), data.len) > 0;
    else if (ok)
        ok = EVP_DigestVerify(state, BYTES(signature), signature.len, BYTES(data), data.len) > 0;
    EVP_MD_CTX_free(state);
    return ok;
}

static bool key_oaep(EVP_PKEY *key, const char *hash, bool encrypt, struct span data,
                     struct span label, struct buf *out)
{
    OSSL_PARAM params[] = {
        OSSL_PARAM_construct_utf8_string("pad-mode", (char *)"oaep", 0),
        OSSL_PARAM_construct_utf8_string("digest", (char *)hash, 0),
        OSSL_PARAM_construct_octet_string("oaep-label", (void *)BYTES(label), label.len),
        OSSL_PARAM_END,
    };
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new(key, NULL);
    bool ok = state &&
              (encrypt ? EVP_PKEY_encrypt_init_ex : EVP_PKEY_decrypt_init_ex)(state, params) > 0 &&
              (encrypt ? EVP_PKEY_encrypt : EVP_PKEY_decrypt)(state, reserve(out, key), &out->len,
                                                              BYTES(data), data.len) > 0;
    EVP_PKEY_CTX_free(state);
    return ok;
}

static bool key_agree(EVP_PKEY *key, EVP_PKEY *peer, struct buf *out)
{
    EVP_PKEY_CTX *state = EVP_PKEY_CTX_new(key, NULL);
    bool ok = state && EVP_PKEY_derive_init(state) > 0 &&
              EVP_PKEY_derive_set_peer_ex(state, peer, 0) > 0 && /* key_settle() has checked it */
              EVP_PKEY_derive(state, reserve(out, key), &out->len) > 0;
    EVP_PKEY_CTX_free(state);
    return ok;
}

/* Only what follows knows the engine. */

static void key_free(void *object)
{
    EVP_PKEY_free(object);
}

static const struct handle_kind key_handle = { key_free, false };

static const struct kind *get_kind(JSValueRef value)
{
    struct span name;
    if (!js_get_text(value, &name))
        return NULL;
    const struct kind *found = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_is(name, kinds[i].name))
            found = &kinds[i];
    js_free_text(name);
    if (!found)
        js_throw("TypeError", "There is no such kind of key.");
    return found;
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

/* The bytes if `ok`, else undefined. Frees `out`. */
static JSValueRef finish_bytes(bool ok, struct buf *out)
{
    ERR_clear_error();
    JSValueRef result = ok ? js_new_bytes(buf_span(out)) : js_undefined;
    buf_free(out);
    return result;
}

static JSValueRef generate(const JSValueRef *argv)
{
    int32_t bits = js_get_int(argv[1]), exponent = js_get_int(argv[2]);
    const struct kind *kind = get_kind(argv[0]);
    if (!kind)
        return NULL;
    EVP_PKEY *key = NULL;
    bool ok = key_generate(kind, (size_t)bits, (unsigned)exponent, &key);
    return finish_key(ok, key);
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
    const struct kind *kind = get_kind(argv[0]);
    if (!kind || !js_get_bytes(argv[2], &der))
        return NULL;
    EVP_PKEY *key = NULL;
    bool ok = key_decode(kind, js_get_bool(argv[1]), der, &key);
    return finish_key(ok, key);
}

static JSValueRef encode(const JSValueRef *argv)
{
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    if (!key)
        return NULL;
    struct buf out = { 0 };
    return finish_bytes(key_encode(key, js_get_bool(argv[1]), &out), &out);
}

static JSValueRef part(const JSValueRef *argv)
{
    int32_t index = js_get_int(argv[2]);
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    const struct kind *kind = key ? get_kind(argv[1]) : NULL;
    if (!kind)
        return NULL;
    struct buf out = { 0 };
    return finish_bytes(key_part(key, kind, (size_t)index, &out), &out);
}

static JSValueRef sign(const JSValueRef *argv)
{
    int32_t salt = js_get_int(argv[2]);
    struct span hash, data;
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    if (!key || !js_get_bytes(argv[3], &data) || !js_get_text(argv[1], &hash))
        return NULL;
    struct buf out = { 0 };
    bool ok = key_sign(key, hash.data, salt, data, (struct span){ 0 }, &out);
    js_free_text(hash);
    return finish_bytes(ok, &out);
}

static JSValueRef verify(const JSValueRef *argv)
{
    int32_t salt = js_get_int(argv[2]);
    struct span hash, data, signature;
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    if (!key || !js_get_bytes(argv[3], &data) || !js_get_bytes(argv[4], &signature) ||
        !js_get_text(argv[1], &hash))
        return NULL;
    bool ok = key_sign(key, hash.data, salt, data, signature, NULL);
    ERR_clear_error();
    js_free_text(hash);
    return js_new_bool(ok);
}

static JSValueRef oaep(const JSValueRef *argv)
{
    struct span hash, data, label;
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    if (!key || !js_get_bytes(argv[3], &data) || !js_get_bytes(argv[4], &label) ||
        !js_get_text(argv[1], &hash))
        return NULL;
    struct buf out = { 0 };
    bool ok = key_oaep(key, hash.data, js_get_bool(argv[2]), data, label, &out);
    js_free_text(hash);
    return finish_bytes(ok, &out);
}

static JSValueRef agree(const JSValueRef *argv)
{
    EVP_PKEY *key = handle_get(argv[0], &key_handle);
    EVP_PKEY *peer = key ? handle_get(argv[1], &key_handle) : NULL;
    if (!peer)
        return NULL;
    struct buf out = { 0 };
    return finish_bytes(key_agree(key, peer, &out), &out);
}

static const struct native_function functions[] = {
    { "generate", generate }, { "build", build }, { "decode", decode },
    { "encode", encode },     { "part", part },   { "sign", sign },
    { "verify", verify },     { "oaep", oaep },   { "agree", agree },
};

const struct native pkey_native = { "pkey", functions, COUNT_OF(functions), NULL };
