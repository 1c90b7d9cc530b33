#include "store/users/seal.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/base64.h"
#include "data/id.h"
#include "loop/report.h"
#include "store/redis/query.h"

enum { KEY_SIZE = 32, NONCE_SIZE = 12, TAG_SIZE = 16 };

static struct key {
    struct span secret;
    unsigned char bytes[KEY_SIZE];
    char label[sizeof "1.01234567."]; /* the version, and the key's name */
} current, fallback;

void seal_set_keys(struct span secret, struct span fallback_secret)
{
    current = (struct key){ .secret = secret };
    fallback = (struct key){ .secret = fallback_secret };
}

bool seal_has_key(void)
{
    return current.secret.len > 0;
}

/* Waits until it is needed, since OpenSSL is slow to start. */
static void derive_key(struct key *key)
{
    static const unsigned char purpose[] = "ngx_cos credentials 1";
    if (*key->label)
        return;
    if (!key->secret.len || !HMAC(EVP_sha256(), key->secret.data, (int)key->secret.len, purpose,
                                  sizeof purpose - 1, key->bytes, NULL))
        report_fatal("cannot derive the key for credentials");
    char hash[HASH_SIZE];
    id_hash(hash, (struct span){ (const char *)key->bytes, sizeof key->bytes });
    (void)snprintf(key->label, sizeof key->label, "1.%.8s.", hash);
}

static bool take_label(struct span *text, struct key *key)
{
    if (!key->secret.len)
        return false;
    derive_key(key);
    return span_take_prefix(text, key->label);
}

bool seal_is_current(const json_t *sealed)
{
    struct span text = { json_string_value(sealed), json_string_length(sealed) };
    return take_label(&text, &current);
}

/* AES-256-GCM on `box`, in place: a nonce, the text and a tag. */
static bool crypt_box(const struct key *key, struct buf *box, const char *context, bool encrypt)
{
    unsigned char *nonce = (unsigned char *)box->data, *text = nonce + NONCE_SIZE;
    int len = (int)box->len - NONCE_SIZE - TAG_SIZE, written;
    unsigned char *tag = text + len;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool ok = cipher && (!encrypt || RAND_bytes(nonce, NONCE_SIZE) == 1) &&
              EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key->bytes, nonce, encrypt) &&
              EVP_CipherUpdate(cipher, NULL, &written, (const unsigned char *)context,
                               (int)strlen(context)) &&
              EVP_CipherUpdate(cipher, text, &written, text, len) &&
              (encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag)) &&
              EVP_CipherFinal_ex(cipher, tag, &written) &&
              (!encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, tag));
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

json_t *seal(const json_t *value, const char *context)
{
    derive_key(&current);
    char *text = record_text(value);
    struct buf box = { 0 }, out = { 0 };
    buf_printf(&box, "%*s%s%*s", NONCE_SIZE, "", text, TAG_SIZE, "");
    if (!crypt_box(&current, &box, context, true))
        report_fatal("OpenSSL cannot encrypt with AES-256-GCM");
    buf_put_text(&out, current.label);
    base64_encode(&out, buf_span(&box));
    json_t *sealed = json_stringn(out.data, out.len);
    buf_free(&out);
    buf_free(&box);
    free(text);
    return sealed;
}

json_t *unseal(const json_t *sealed, const char *context)
{
    if (!seal_has_key() || !json_is_string(sealed))
        return NULL;
    struct key *key = seal_is_current(sealed) ? &current : &fallback;
    struct span text = span_of(json_string_value(sealed));
    struct buf box = { 0 };
    json_t *value = NULL;
    if (take_label(&text, key) && base64_decode(&box, text) && box.len > NONCE_SIZE + TAG_SIZE &&
        crypt_box(key, &box, context, false))
        value = json_loadb(box.data + NONCE_SIZE, box.len - NONCE_SIZE - TAG_SIZE, 0, NULL);
    buf_free(&box);
    return value;
}
