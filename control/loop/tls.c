#include "loop/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

void tls_prepare(SSL_CTX *context)
{
    /* Our protocols tell where things end, so a plain close cuts nothing short unnoticed. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
}

/* What recv() or send() would give, after `done` bytes and then a call that failed. */
static ssize_t tls_stopped(SSL *ssl, size_t done)
{
    int error = SSL_get_error(ssl, 0);
    bool blocked = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
    if (!blocked && !SSL_get_app_data(ssl))
        SSL_set_app_data(ssl, ERR_reason_error_string(ERR_peek_error()));
    ERR_clear_error();
    /* This makes the socket readable, so that the end is seen after the bytes before it. */
    if (!blocked)
        shutdown(SSL_get_fd(ssl), SHUT_RDWR);
    errno = blocked ? EAGAIN : EPROTO;
    return done ? (ssize_t)done : -1;
}

/* Each read has room for a whole record, so no byte stays where the loop cannot see it. */
static ssize_t tls_read(void *ssl, char *bytes, size_t len)
{
    size_t done = 0;
    ERR_clear_error();
    for (size_t got; len - done >= SSL3_RT_MAX_PLAIN_LENGTH; done += got)
        if (!SSL_read_ex(ssl, bytes + done, len - done, &got))
            return tls_stopped(ssl, done);
    return (ssize_t)done;
}

static ssize_t tls_write(void *ssl, const char *bytes, size_t len)
{
    size_t done = 0;
    ERR_clear_error();
    for (size_t sent; done < len; done += sent)
        if (!SSL_write_ex(ssl, bytes + done, len - done, &sent))
            return tls_stopped(ssl, done);
    return (ssize_t)done;
}

static void tls_free(void *ssl)
{
    SSL_free(ssl);
}

struct conn_layer tls_layer(SSL *ssl)
{
    return (struct conn_layer){ ssl, tls_read, tls_write, tls_free };
}

const char *tls_end_reason(const struct conn_layer *layer)
{
    return SSL_get_app_data(layer->state);
}
