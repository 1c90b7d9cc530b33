/* Our own origin, and whether a request comes from it. */

#include "ngx_http_cos.h"


#define NGX_HTTP_COS_DIGITS "0123456789"
#define NGX_HTTP_COS_NAME   NGX_HTTP_COS_DIGITS "abcdefghijklmnopqrstuvwxyz.-"


static ngx_str_t ngx_http_cos_authority(ngx_http_request_t *r);
static ngx_int_t ngx_http_cos_share_with(ngx_http_request_t *r,
                                         ngx_str_t          *origin);


ngx_int_t
ngx_http_cos_set_origin(ngx_http_cos_ctx_t *ctx)
{
    ngx_int_t                rc;
    ngx_str_t                authority;
    ngx_uint_t               tls;
    ngx_http_cos_url_t       url;
    ngx_http_request_t      *r;
    ngx_http_cos_loc_conf_t *lcf;

    r = ctx->request;
    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (lcf->public_url && lcf->public_url->origin.len) {
        url = *lcf->public_url;

    } else {

#if (NGX_SSL || NGX_COMPAT)
        tls = (r->connection->ssl != NULL);
#else
        tls = 0;
#endif

        authority = ngx_http_cos_authority(r);

        rc = ngx_http_cos_make_origin(r->pool, tls, &authority, &url);
        if (rc != NGX_OK) {
            return rc;
        }
    }

    ctx->origin = url.origin;
    ctx->origin_fits_csp = url.fits_csp;

    return NGX_OK;
}


/*
 * The origin goes into policies, where a space or a semicolon would add to
 * them, and nginx lets both through in "Host".
 */

ngx_int_t
ngx_http_cos_make_origin(ngx_pool_t *pool, ngx_uint_t tls, ngx_str_t *authority,
                         ngx_http_cos_url_t *url)
{
    char     *host, *p;
    size_t    n;
    u_char   *origin;
    ngx_int_t port;

    url->fits_csp = 0;

    origin = ngx_pnalloc(pool, sizeof("https://") + authority->len);
    if (origin == NULL) {
        return NGX_ERROR;
    }

    host = (char *) ngx_sprintf(origin, tls ? "https://" : "http://");

    ngx_strlow((u_char *) host, authority->data, authority->len);
    host[authority->len] = '\0';

    if (host[0] == '[') {
        p = host + 1 + strspn(host + 1, NGX_HTTP_COS_DIGITS "abcdef:.");

        if (*p++ != ']') {
            return NGX_DECLINED;
        }

    } else {
        p = host + strspn(host, NGX_HTTP_COS_NAME "_");

        url->fits_csp = (p == host + strspn(host, NGX_HTTP_COS_NAME));
    }

    if (p == host) {
        return NGX_DECLINED;
    }

    n = authority->len - (p - host);

    if (n) {
        port = (*p == ':') ? ngx_atoi((u_char *) p + 1, n - 1) : NGX_ERROR;

        if (port < 1 || port > 65535) {
            return NGX_DECLINED;
        }

        if (port != (tls ? 443 : 80)) {
            p += n;
        }
    }

    url->origin.data = origin;
    url->origin.len = (u_char *) p - origin;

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
    ngx_str_t               *origin, *allowed;
    ngx_uint_t               i, n;
    ngx_http_cos_loc_conf_t *lcf;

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

    lcf = ngx_http_get_module_loc_conf(ctx->request, ngx_http_cos_module);

    for (i = 0; n == 1 && lcf->origins && i < lcf->origins->nelts; i++) {
        allowed = (ngx_str_t *) lcf->origins->elts + i;

        if (origin->len == allowed->len
            && ngx_strncasecmp(origin->data, allowed->data, origin->len) == 0)
        {
            return ngx_http_cos_share_with(ctx->request, allowed);
        }
    }

    ngx_log_error(NGX_LOG_ERR, ctx->request->connection->log, 0,
                  "origin \"%V\" is refused, as ours is \"%V\" (see "
                  "\"cos_public_url\" and \"cos_allow_origin\")",
                  origin, &ctx->origin);

    return NGX_DECLINED;
}


/* Without these, a page could send a batch but not read its results. */

static ngx_int_t
ngx_http_cos_share_with(ngx_http_request_t *r, ngx_str_t *origin)
{
    static ngx_str_t name = ngx_string("Access-Control-Allow-Origin");

    if (!ngx_http_cos_push_header(r, &name, origin)
        || !ngx_http_cos_add_header(r, "Access-Control-Allow-Credentials",
                                    "true"))
    {
        return NGX_ERROR;
    }

    return NGX_OK;
}


ngx_int_t
ngx_http_cos_answer_preflight(ngx_http_cos_ctx_t *ctx)
{
    ngx_str_t          *method;
    ngx_http_request_t *r;

    r = ctx->request;

    if (r->method != NGX_HTTP_OPTIONS
        || !ngx_http_cos_find_header(r, "Access-Control-Request-Method",
                                     &method))
    {
        return NGX_DECLINED;
    }

    if (!ngx_http_cos_add_header(r, "Access-Control-Allow-Headers",
                                 "Authorization, Content-Type")
        || ngx_http_cos_keep(ctx) != NGX_OK)
    {
        return NGX_ERROR;
    }

    return NGX_HTTP_NO_CONTENT;
}
