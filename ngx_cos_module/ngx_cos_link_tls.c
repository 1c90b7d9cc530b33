/*
 * A link over TCP is TLS 1.3, in which each end proves that it holds the same
 * key.  There are no certificates.
 */

#include "ngx_cos_link.h"


#if (NGX_OPENSSL && defined TLS1_3_VERSION && !defined OPENSSL_NO_PSK          \
     && !defined LIBRESSL_VERSION_NUMBER && !defined OPENSSL_IS_BORINGSSL)


#include <openssl/sha.h>


struct ngx_cos_link_key_s {
    ngx_ssl_t ssl;
    u_char    psk[SHA256_DIGEST_LENGTH];
};


static ngx_int_t ngx_cos_link_read_key(ngx_conf_t *cf, ngx_str_t *name,
                                       u_char *psk);
static unsigned  ngx_cos_link_offer_key(SSL *ssl, const char *hint,
                                        char *identity, unsigned identity_max,
                                        u_char *psk, unsigned psk_max);


ngx_cos_link_key_t *
ngx_cos_link_load_key(ngx_conf_t *cf, ngx_str_t *name)
{
    SSL_CTX            *ctx;
    ngx_pool_cleanup_t *cln;
    ngx_cos_link_key_t *key;

    key = ngx_pcalloc(cf->pool, sizeof(ngx_cos_link_key_t));
    cln = ngx_pool_cleanup_add(cf->pool, 0);

    if (key == NULL || cln == NULL
        || ngx_conf_full_name(cf->cycle, name, 1) != NGX_OK
        || ngx_cos_link_read_key(cf, name, key->psk) != NGX_OK)
    {
        return NULL;
    }

    key->ssl.log = cf->log;

    if (ngx_ssl_create(&key->ssl, NGX_SSL_TLSv1_3, NULL) != NGX_OK) {
        return NULL;
    }

    cln->handler = ngx_ssl_cleanup_ctx;
    cln->data = &key->ssl;

    ctx = key->ssl.ctx;

    if (!SSL_CTX_set_min_proto_version(ctx, TLS1_3_VERSION)
        || !SSL_CTX_set_ciphersuites(ctx, LINK_TLS_SUITE))
    {
        ngx_ssl_error(NGX_LOG_EMERG, cf->log, 0, "cannot set up TLS 1.3");
        return NULL;
    }

    /* nobody is trusted, so a server that offers a certificate instead fails */

    SSL_CTX_set_verify(ctx, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_psk_client_callback(ctx, ngx_cos_link_offer_key);

    /* the queue may grow, and so move, between attempts to write it */

    SSL_CTX_set_mode(ctx, SSL_MODE_ENABLE_PARTIAL_WRITE
                              | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);

    return key;
}


static ngx_int_t
ngx_cos_link_read_key(ngx_conf_t *cf, ngx_str_t *name, u_char *psk)
{
    u_char    text[LINK_KEY_FILE_MAX + 1];
    ssize_t   n, i, len;
    ngx_fd_t  fd;
    ngx_err_t err;

    fd = ngx_open_file(name->data, NGX_FILE_RDONLY, NGX_FILE_OPEN, 0);
    n = (fd == NGX_INVALID_FILE) ? -1 : ngx_read_fd(fd, text, sizeof(text));
    err = ngx_errno;

    if (fd != NGX_INVALID_FILE) {
        (void) ngx_close_file(fd);
    }

    if (n == -1) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, err,
                           "cannot read the link key \"%V\"", name);
        return NGX_ERROR;
    }

    for (i = 0, len = 0; i < n; i++) {
        if (text[i] > ' ') {
            text[len++] = text[i];
        }
    }

    SHA256(text, len, psk);
    ngx_explicit_memzero(text, sizeof(text));

    if (len < LINK_KEY_MIN || n > LINK_KEY_FILE_MAX) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "the link key \"%V\" must be %d to %d random "
                           "characters, as from \"openssl rand -hex 32\"",
                           name, LINK_KEY_MIN, LINK_KEY_FILE_MAX);
        return NGX_ERROR;
    }

    return NGX_OK;
}


static unsigned
ngx_cos_link_offer_key(SSL *ssl, const char *hint, char *identity,
                       unsigned identity_max, u_char *psk, unsigned psk_max)
{
    ngx_cos_link_t   *link;
    ngx_connection_t *c;

    if (identity_max < sizeof(LINK_TLS_IDENTITY)
        || psk_max < SHA256_DIGEST_LENGTH) {
        return 0;
    }

    c = ngx_ssl_get_connection(ssl);
    link = c->data;

    ngx_memcpy(identity, LINK_TLS_IDENTITY, sizeof(LINK_TLS_IDENTITY));
    ngx_memcpy(psk, link->key->psk, SHA256_DIGEST_LENGTH);

    return SHA256_DIGEST_LENGTH;
}


void
ngx_cos_link_start_tls(ngx_cos_link_t *link, ngx_connection_handler_pt done)
{
    ngx_connection_t *c;

    c = link->connection;
    c->pool = ngx_create_pool(256, ngx_cycle->log);

    if (c->pool && ngx_tcp_nodelay(c) == NGX_OK
        && ngx_ssl_create_connection(&link->key->ssl, c, NGX_SSL_CLIENT)
               == NGX_OK
        && ngx_ssl_handshake(c) == NGX_AGAIN)
    {
        c->ssl->handler = done;
        return;
    }

    done(c);
}


ngx_uint_t
ngx_cos_link_has_tls(ngx_connection_t *c)
{
    return c->ssl && c->ssl->handshaked;
}


void
ngx_cos_link_end_tls(ngx_connection_t *c)
{
    if (c->ssl) {
        c->ssl->no_wait_shutdown = 1;
        c->ssl->no_send_shutdown = 1;

        (void) ngx_ssl_shutdown(c);
    }

    if (c->pool) {
        ngx_destroy_pool(c->pool);
        c->pool = NULL;
    }
}


#else


ngx_cos_link_key_t *
ngx_cos_link_load_key(ngx_conf_t *cf, ngx_str_t *name)
{
    ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                       "a link over TCP needs a module that was configured "
                       "--with-http_ssl_module, with OpenSSL 1.1.1 or later");
    return NULL;
}


void
ngx_cos_link_start_tls(ngx_cos_link_t *link, ngx_connection_handler_pt done)
{
    done(link->connection);
}


ngx_uint_t
ngx_cos_link_has_tls(ngx_connection_t *c)
{
    return 0;
}


void
ngx_cos_link_end_tls(ngx_connection_t *c)
{
}


#endif
