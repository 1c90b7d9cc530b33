/* Our own origin, and whether a request comes from it. */

#include "ngx_http_cos.h"


#define NGX_HTTP_COS_DIGITS "0123456789"
#define NGX_HTTP_COS_NAME   NGX_HTTP_COS_DIGITS "abcdefghijklmnopqrstuvwxyz.-"


static ngx_str_t ngx_http_cos_authority(ngx_http_request_t *r);


/*
 * The origin goes into policies, where a space or a semicolon would add to
 * them, and nginx lets both through in "Host".
 */

ngx_int_t
ngx_http_cos_set_origin(ngx_http_cos_ctx_t *ctx)
{
    char               *host, *p;
    size_t              n;
    u_char             *origin;
    ngx_int_t           port;
    ngx_str_t           authority;
    ngx_uint_t          tls;
    ngx_http_request_t *r;

    r = ctx->request;

#if (NGX_SSL || NGX_COMPAT)
    tls = (r->connection->ssl != NULL);
#else
    tls = 0;
#endif

    authority = ngx_http_cos_authority(r);

    origin = ngx_pnalloc(r->pool, sizeof("https://") + authority.len);
    if (origin == NULL) {
        return NGX_ERROR;
    }

    host = (char *) ngx_sprintf(origin, tls ? "https://" : "http://");

    ngx_strlow((u_char *) host, authority.data, authority.len);
    host[authority.len] = '\0';

    if (host[0] == '[') {
        p = host + 1 + strspn(host + 1, NGX_HTTP_COS_DIGITS "abcdef:.");

        if (*p++ != ']') {
            return NGX_DECLINED;
        }

    } else {
        p = host + strspn(host, NGX_HTTP_COS_NAME "_");

        ctx->origin_fits_csp = (p == host + strspn(host, NGX_HTTP_COS_NAME));
    }

    if (p == host) {
        return NGX_DECLINED;
    }

    n = authority.len - (p - host);

    if (n) {
        port = (*p == ':') ? ngx_atoi((u_char *) p + 1, n - 1) : NGX_ERROR;

        if (port < 1 || port > 65535) {
            return NGX_DECLINED;
        }

        if (port != (tls ? 443 : 80)) {
            p += n;
        }
    }

    ctx->origin.data = origin;
    ctx->origin.len = (u_char *) p - origin;

    return NGX_OK;
}


static ngx_str_t
ngx_http_cos_authority(ngx_http_request_t *r)
{
    ngx_str_t authority;

    if (r->headers_in.host) {
        return r->headers_in.host->value;
    }

    /* ":authority", where nginx makes no header of it */

    if (r->host_start && r->host_end) {
        authority.data = r->host_start;
        authority.len = r->host_end - r->host_start;

        return authority;
    }

    /* HTTP/1.0: a health check perhaps, but no browser */

    ngx_str_set(&authority, "localhost");

    return authority;
}


ngx_int_t
ngx_http_cos_check_origin(ngx_http_cos_ctx_t *ctx)
{
    ngx_str_t *origin;
    ngx_uint_t n;

    n = ngx_http_cos_find_header(ctx->request, "Origin", &origin);

    /* browsers always send one, and other clients carry no ambient cookie */

    if (n == 0) {
        return NGX_OK;
    }

    if (n == 1 && origin->len == ctx->origin.len
        && ngx_strncasecmp(origin->data, ctx->origin.data, origin->len) == 0)
    {
        return NGX_OK;
    }

    ngx_log_error(NGX_LOG_ERR, ctx->request->connection->log, 0,
                  "origin \"%V\" is refused, as ours is \"%V\"", origin,
                  &ctx->origin);

    return NGX_DECLINED;
}
