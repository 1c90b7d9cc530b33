/* "native:openssl": the primitives under crypto.subtle. Script checks parameters and key usage. */
#include "actor/web/openssl.h"

#include <limits.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>

#include "actor/engine/handle.h"
#include "actor/engine/natives.h"

#define BYTES_AND_SIZE(span) BYTES(span), (int)(span).len

static void init(JSValueRef exports)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
}

/* OpenSSL counts in ints, and a cipher adds up to a block. */
static bool get_inputs(const JSValueRef *values, size_t count, struct span *out)
{
    for (size_t i = 0; i < count; i++) {
        if (!js_get_bytes(values[i], &out[i]))
            return false;
        if (out[i].len > INT_MAX / 2) {
            js_throw("RangeError", "The input is too large.");
            return false;
        }
    }
    return true;
}

char *openssl_name(JSValueRef value)
{
    static struct buf name;
    name.len = 0;
    js_put_text(&name, value);
    return (char *)buf_cstring(&name);
}

static const EVP_MD *get_hash(JSValueRef value)
{
    const char *name = openssl_name(value);
    const EVP_MD *hash = EVP_get_digestbyname(name);
    if (!hash)
        js_throw("Error", "This system's OpenSSL lacks %s.", name);
    return hash;
}

JSValueRef openssl_finish(bool ok, struct buf *out)
{
    JSValueRef result = ok ? js_new_bytes(buf_span(out)) : js_undefined;
    buf_free(out);
    ERR_clear_error();
    return result;
}

static unsigned char *reserve(struct buf *out, size_t size)
{
    return (unsigned char *)buf_reserve(out, size);
}

static void digest_free(void *object)
{
    EVP_MD_CTX_free(object);
}

static const struct handle_kind digest_kind = { digest_free, false };

static JSValueRef digest_open(const JSValueRef *argv)
{
    const EVP_MD *hash = get_hash(argv[0]);
    if (!hash)
        return NULL;
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    if (digest && EVP_DigestInit_ex(digest, hash, NULL))
        return handle_new(&digest_kind, digest);
    EVP_MD_CTX_free(digest);
    return js_throw("Error", "This system's OpenSSL refuses %s.", EVP_MD_get0_name(hash));
}

static JSValueRef digest_update(const JSValueRef *argv)
{
    EVP_MD_CTX *digest = handle_get(argv[0], &digest_kind);
    struct span data;
    if (!digest || !js_get_bytes(argv[1], &data))
        return NULL;
    if (!EVP_DigestUpdate(digest, data.data, data.len))
        return js_throw("Error", "The digest failed.");
    return js_undefined;
}

static JSValueRef digest_finish(const JSValueRef *argv)
{
    EVP_MD_CTX *digest = handle_take(argv[0], &digest_kind);
    if (!digest)
        return NULL;
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size;
    bool ok = EVP_DigestFinal_ex(digest, sum, &size);
    EVP_MD_CTX_free(digest);
    if (!ok)
        return js_throw("Error", "The digest failed.");
    return js_new_bytes((struct span){ (const char *)sum, size });
}

static JSValueRef hmac(const JSValueRef *argv)
{
    enum { KEY, DATA, INPUTS };
    struct span in[INPUTS];
    const EVP_MD *hash = get_hash(argv[0]);
    if (!hash || !get_inputs(argv + 1, INPUTS, in))
        return NULL;
    struct buf out = { 0 };
    unsigned size = 0;
    bool ok = HMAC(hash, BYTES_AND_SIZE(in[KEY]), BYTES(in[DATA]), in[DATA].len,
                   reserve(&out, EVP_MAX_MD_SIZE), &size);
    out.len = size;
    return openssl_finish(ok, &out);
}

/* Each derivation takes the parameters that it knows, and passes over the other's. */
static JSValueRef derive(const JSValueRef *argv)
{
    enum { KEY, SALT, INFO, INPUTS };
    struct span in[INPUTS];
    int32_t size = js_get_int(argv[2]), iterations = js_get_int(argv[3]);
    const EVP_MD *hash = get_hash(argv[1]);
    if (!hash || !get_inputs(argv + 4, INPUTS, in))
        return NULL;
    if (size < 0)
        return js_undefined;
    OSSL_PARAM params[] = {
        OSSL_PARAM_construct_utf8_string("digest", (char *)EVP_MD_get0_name(hash), 0),
        OSSL_PARAM_octet_string("salt", (void *)BYTES(in[SALT]), in[SALT].len),
        OSSL_PARAM_octet_string("key", (void *)BYTES(in[KEY]), in[KEY].len),
        OSSL_PARAM_octet_string("info", (void *)BYTES(in[INFO]), in[INFO].len),
        OSSL_PARAM_octet_string("pass", (void *)BYTES(in[KEY]), in[KEY].len),
        OSSL_PARAM_int32("iter", &iterations),
        OSSL_PARAM_int("pkcs5", &(int){ 1 }), /* no least size of salt, or number of iterations */
        OSSL_PARAM_END,
    };
    struct buf out = { 0 };
    EVP_KDF *kdf = EVP_KDF_fetch(NULL, openssl_name(argv[0]), NULL);
    EVP_KDF_CTX *state = EVP_KDF_CTX_new(kdf);
    bool ok = state && EVP_KDF_derive(state, reserve(&out, (size_t)size), (size_t)size, params) > 0;
    out.len = ok ? (size_t)size : 0;
    EVP_KDF_CTX_free(state);
    EVP_KDF_free(kdf);
    return openssl_finish(ok, &out);
}

struct cipher_job {
    const EVP_CIPHER *cipher;
    int encrypt;
    int tag_size; /* 0 unless the mode authenticates */
    struct span key, iv, data, extra;
};

static bool cipher_start(EVP_CIPHER_CTX *state, const struct cipher_job *job)
{
    int ignored;
    if (!EVP_CipherInit_ex(state, job->cipher, NULL, NULL, NULL, job->encrypt))
        return false;
    if (job->tag_size &&
        EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_IVLEN, (int)job->iv.len, NULL) <= 0)
        return false;
    if ((int)job->key.len != EVP_CIPHER_get_key_length(job->cipher) ||
        (!job->tag_size && (int)job->iv.len != EVP_CIPHER_get_iv_length(job->cipher)))
        return false;
    return EVP_CipherInit_ex(state, NULL, NULL, BYTES(job->key), BYTES(job->iv), job->encrypt) &&
           (!job->extra.len || EVP_CipherUpdate(state, NULL, &ignored, BYTES_AND_SIZE(job->extra)));
}

static bool cipher_run(EVP_CIPHER_CTX *state, const struct cipher_job *job, struct buf *out)
{
    struct span data = job->data;
    size_t tag_size = (size_t)job->tag_size;
    if (tag_size && !job->encrypt) {
        if (data.len < tag_size)
            return false;
        data.len -= tag_size;
        void *tag = (void *)(data.data + data.len);
        if (EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_TAG, job->tag_size, tag) <= 0)
            return false;
    }
    unsigned char *to = reserve(out, data.len + EVP_MAX_BLOCK_LENGTH + tag_size);
    int body, tail;
    if (!EVP_CipherUpdate(state, to, &body, BYTES_AND_SIZE(data)) ||
        !EVP_CipherFinal_ex(state, to + body, &tail))
        return false;
    out->len = (size_t)body + (size_t)tail;
    if (!tag_size || !job->encrypt)
        return true;
    out->len += tag_size;
    return EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_GET_TAG, job->tag_size, to + body + tail) > 0;
}

static JSValueRef cipher(const JSValueRef *argv)
{
    enum { KEY, IV, DATA, EXTRA, INPUTS };
    struct span in[INPUTS];
    const EVP_CIPHER *found = EVP_get_cipherbyname(openssl_name(argv[0]));
    int32_t tag_size = js_get_int(argv[2]);
    if (!get_inputs(argv + 3, INPUTS, in))
        return NULL;
    if (!found || tag_size < 0 || tag_size > EVP_GCM_TLS_TAG_LEN)
        return js_undefined;

    struct cipher_job job = {
        found, js_get_bool(argv[1]), tag_size, in[KEY], in[IV], in[DATA], in[EXTRA],
    };
    struct buf out = { 0 };
    EVP_CIPHER_CTX *state = EVP_CIPHER_CTX_new();
    bool ok = state && cipher_start(state, &job) && cipher_run(state, &job, &out);
    EVP_CIPHER_CTX_free(state);
    return openssl_finish(ok, &out);
}

static JSValueRef equal(const JSValueRef *argv)
{
    struct span in[2];
    if (!get_inputs(argv, COUNT_OF(in), in))
        return NULL;
    return js_new_bool(in[0].len == in[1].len &&
                       CRYPTO_memcmp(BYTES(in[0]), BYTES(in[1]), in[0].len) == 0);
}

static const struct native_function functions[] = {
    { "openDigest", digest_open },
    { "updateDigest", digest_update },
    { "finishDigest", digest_finish },
    { "hmac", hmac },
    { "derive", derive },
    { "cipher", cipher },
    { "equal", equal },
};

const struct native openssl_native = { "openssl", functions, COUNT_OF(functions), init };
