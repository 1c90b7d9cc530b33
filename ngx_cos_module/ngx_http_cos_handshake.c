/* The WebSocket opening handshake: RFC 6455, section 4.2. */

#include "ngx_http_cos.h"

#include <ngx_sha1.h>


#define NGX_HTTP_COS_UPGRADE_REQUIRED 426

#define NGX_HTTP_COS_KEY_SIZE    16
#define NGX_HTTP_COS_DIGEST_SIZE 20
#define NGX_HTTP_COS_GUID        "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


static ngx_uint_t ngx_http_cos_valid_key(ngx_str_t *key);


ngx_int_t
ngx_http_cos_check_handshake(ngx_http_cos_ctx_t *ctx)
{
    ngx_str_t          *key, *version;
    ngx_http_request_t *r;

    r = ctx->request;

    if (!ngx_http_cos_header_has(r, "Upgrade", "websocket")) {
        return NGX_DECLINED;
    }

    if (r->method != NGX_HTTP_GET || r->http_version != NGX_HTTP_VERSION_11
        || r->headers_in.content_length_n > 0 || r->headers_in.chunked
        || !ngx_http_cos_header_has(r, "Connection", "upgrade"))
    {
        return ngx_http_cos_refuse(ctx, NGX_HTTP_BAD_REQUEST,
                                   "A WebSocket starts with an HTTP/1.1 GET "
                                   "with \"Connection: Upgrade\" and no body.");
    }

    if (ngx_http_cos_find_header(r, "Sec-WebSocket-Version", &version) != 1
        || !ngx_cos_str_is(version, "13"))
    {

        if (!ngx_http_cos_add_header(r, "Sec-WebSocket-Version", "13")) {
            return NGX_ERROR;
        }

        ngx_str_set(&r->headers_out.status_line, "426 Upgrade Required");

        return ngx_http_cos_refuse(ctx, NGX_HTTP_COS_UPGRADE_REQUIRED,
                                   "Sec-WebSocket-Version must be 13.");
    }

    if (ngx_http_cos_find_header(r, "Sec-WebSocket-Key", &key) != 1
        || !ngx_http_cos_valid_key(key))
    {
        return ngx_http_cos_refuse(
            ctx, NGX_HTTP_BAD_REQUEST,
            "Sec-WebSocket-Key must be 16 bytes in base64.");
    }

    ctx->websocket_key = key;

    return NGX_DECLINED;
}


static ngx_uint_t
ngx_http_cos_valid_key(ngx_str_t *key)
{
    u_char    bytes[NGX_HTTP_COS_KEY_SIZE + 2];
    ngx_str_t decoded = { 0, bytes };

    return key->len == (size_t) ngx_base64_encoded_length(NGX_HTTP_COS_KEY_SIZE)
           && ngx_decode_base64(&decoded, key) == NGX_OK
           && decoded.len == NGX_HTTP_COS_KEY_SIZE;
}


ngx_int_t
ngx_http_cos_accept_handshake(ngx_http_cos_ctx_t *ctx)
{
    u_char              bytes[NGX_HTTP_COS_DIGEST_SIZE];
    ngx_int_t           rc;
    ngx_str_t           digest = { sizeof(bytes), bytes }, accept;
    ngx_sha1_t          sha1;
    ngx_http_request_t *r;

    static ngx_str_t accept_name = ngx_string("Sec-WebSocket-Accept");

    r = ctx->request;

    ngx_sha1_init(&sha1);
    ngx_sha1_update(&sha1, ctx->websocket_key->data, ctx->websocket_key->len);
    ngx_sha1_update(&sha1, NGX_HTTP_COS_GUID, sizeof(NGX_HTTP_COS_GUID) - 1);
    ngx_sha1_final(bytes, &sha1);

    accept.data = ngx_pnalloc(r->pool, ngx_base64_encoded_length(digest.len));
    if (accept.data == NULL) {
        return NGX_ERROR;
    }

    ngx_encode_base64(&accept, &digest);

    if (ngx_http_cos_add_reply_headers(ctx) != NGX_OK
        || !ngx_http_cos_add_header(r, "Upgrade", "websocket")
        || !ngx_http_cos_push_header(r, &accept_name, &accept))
    {
        return NGX_ERROR;
    }

    r->headers_out.status = NGX_HTTP_SWITCHING_PROTOCOLS;
    ngx_str_set(&r->headers_out.status_line, "101 Switching Protocols");

    r->err_status = 0;
    r->keepalive = 0;

    /* a delayed header would want the write timer, which the socket uses */

    r->limit_rate = 0;
    r->limit_rate_set = 1;

    rc = ngx_http_send_header(r);

    if (rc == NGX_ERROR || rc > NGX_OK
        || ngx_http_send_special(r, NGX_HTTP_FLUSH) == NGX_ERROR)
    {
        return NGX_ERROR;
    }

    return NGX_OK;
}
