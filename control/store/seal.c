#include "store/seal.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/base64.h"
#include "loop/report.h"
#include "store/id.h"
#include "store/query.h"

enum { KEY_SIZE = 32, NONCE_SIZE = 12, TAG_SIZE = 16 };

static struct span key_secret;
static unsigned char key[KEY_SIZE];
static char label[sizeof "1.01234567."]; /* the version, and the key's name */

void seal_set_key(struct span secret)
{
    key_secret = secret;
    *label = '\0';
}

bool seal_has_key(void)
{
    return key_secret.len > 0;
}

/* Waits until it is needed, since OpenSSL is slow to start. */
static void derive_key(void)
{
    static const unsigned char purpose[] = "ngx_cos credentials 1";
    if (*label)
        return;
    if (!seal_has_key() || !HMAC(EVP_sha256(), key_secret.data, (int)key_secret.len, purpose,
                                 sizeof purpose - 1, key, NULL))
        report_fatal("cannot derive the key for credentials");
    char hash[HASH_SIZE];
    id_hash(hash, (struct span){ (const char *)key, sizeof key });
    (void)snprintf(label, sizeof label, "1.%.8s.", hash);
}

/* AES-256-GCM on `box`, in place: a nonce, the text and a tag. */
static bool crypt_box(struct buf *box, const char *context, bool encrypt)
{
    unsigned char *nonce = (unsigned char *)box->data, *text = nonce + NONCE_SIZE;
    int len = (int)box->len - NONCE_SIZE - TAG_SIZE, written;
    unsigned char *tag = text + len;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool ok = cipher && (!encrypt || RAND_bytes(nonce, NONCE_SIZE) == 1) &&
              EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, nonce, encrypt) &&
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
    derive_key();
    char *text = record_text(value);
    struct buf box = { 0 }, out = { 0 };
    buf_printf(&box, "%*s%s%*s", NONCE_SIZE, "", text, TAG_SIZE, "");
    if (!crypt_box(&box, context, true))
        report_fatal("OpenSSL cannot encrypt with AES-256-GCM");
    buf_put_text(&out, label);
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
    derive_key();
    struct span text = span_of(json_string_value(sealed));
    struct buf box = { 0 };
    json_t *value = NULL;
    if (span_take_prefix(&text, label) && base64_decode(&box, text) &&
        box.len > NONCE_SIZE + TAG_SIZE && crypt_box(&box, context, false))
        value = json_loadb(box.data + NONCE_SIZE, box.len - NONCE_SIZE - TAG_SIZE, 0, NULL);
    buf_free(&box);
    return value;
}
