#include "data/id.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <sys/random.h>

#include "loop/report.h"

static const char digits[] = "0123456789abcdef";

static void put_hex(char *out, const unsigned char *bytes, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        *out++ = digits[bytes[i] >> 4];
        *out++ = digits[bytes[i] & 15];
    }
    *out = '\0';
}

void id_generate(char *out, size_t size)
{
    unsigned char bytes[SECRET_SIZE / 2];
    if (getentropy(bytes, size / 2) != 0)
        report_fatal("cannot get random bytes: %s", strerror(errno));
    put_hex(out, bytes, size / 2);
}

char *id_new(struct pool *pool, size_t size)
{
    char *id = pool_alloc(pool, size);
    id_generate(id, size);
    return id;
}

bool id_valid(struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!memchr(digits, text.data[i], sizeof digits - 1))
            return false;
    return text.len == ID_SIZE - 1;
}

void id_copy(char out[ID_SIZE], const char *id)
{
    (void)snprintf(out, ID_SIZE, "%s", id);
}

void id_hash(char out[HASH_SIZE], struct span secret)
{
    unsigned char digest[HASH_SIZE / 2];
    if (!EVP_Digest(secret.data, secret.len, digest, NULL, EVP_sha256(), NULL))
        report_fatal("OpenSSL cannot compute SHA-256");
    put_hex(out, digest, sizeof digest);
}

char *id_hash_new(struct pool *pool, struct span secret)
{
    char *hash = pool_alloc(pool, HASH_SIZE);
    id_hash(hash, secret);
    return hash;
}

int id_compare(const void *a, const void *b)
{
    return strcmp(a, b);
}
