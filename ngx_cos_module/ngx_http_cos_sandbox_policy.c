/* A page's folder, and the headers that keep the page to it. */

#include "ngx_http_cos_sandbox.h"


#define NGX_HTTP_COS_FLAGS "sandbox allow-scripts allow-forms"

#define NGX_HTTP_COS_WRAPPER_FLAGS                                             \
    NGX_HTTP_COS_FLAGS                                                         \
    " allow-downloads allow-popups allow-popups-to-escape-sandbox"

#define NGX_HTTP_COS_CLOSED                                                    \
    "worker-src 'none'; connect-src 'none'; form-action 'none'; "              \
    "webrtc 'block'"

/* for a page that has only our own script */

#define NGX_HTTP_COS_BARE                                                      \
    "; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'; " NGX_HTTP_COS_CLOSED

/* the folder five times, and then the marker */

#define NGX_HTTP_COS_LOADS                                                     \
    "; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' %V; "      \
    "style-src 'unsafe-inline' %V; img-src data: blob: %V; "                   \
    "media-src data: blob: %V; font-src data: %V; "                            \
    "base-uri %V; " NGX_HTTP_COS_CLOSED


/* clang-format off */

static const char  *ngx_http_cos_page_policies[] = {

    [NGX_HTTP_COS_POLICY_INERT] =
        "sandbox allow-downloads; default-src 'none'; "
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
        NGX_HTTP_COS_CLOSED "; frame-src 'none'; frame-ancestors 'none'",

    [NGX_HTTP_COS_POLICY_PAGE] =
        NGX_HTTP_COS_FLAGS NGX_HTTP_COS_LOADS
        "; frame-src 'none'; frame-ancestors 'none'",

    /* its frame inherits this, but has fewer flags */

    [NGX_HTTP_COS_POLICY_WRAPPER] =
        NGX_HTTP_COS_WRAPPER_FLAGS NGX_HTTP_COS_LOADS
        "; frame-src data: %V; frame-ancestors 'none'",

    [NGX_HTTP_COS_POLICY_EXIT] =
        NGX_HTTP_COS_WRAPPER_FLAGS NGX_HTTP_COS_BARE "; frame-ancestors 'none'",

    /* no source matches the wrapper, which has no origin */

    [NGX_HTTP_COS_POLICY_MOVED] =
        NGX_HTTP_COS_FLAGS NGX_HTTP_COS_BARE
};

/* even "add_header" cannot set these */

static const char  *ngx_http_cos_fixed_headers[] = {
    "Connection-Allowlist", "Link", "Permissions-Policy", "Referrer-Policy",
    "Refresh", "X-Content-Type-Options", "X-DNS-Prefetch-Control", NULL
};

/* clang-format on */


/* It is a folder of the path that the browser sees, whatever "rewrite" did. */

ngx_int_t
ngx_http_cos_settle_folder(ngx_http_request_t *r, ngx_http_cos_visit_t *visit)
{
    size_t    len;
    ngx_str_t path, named;

    if (ngx_http_cos_decoded_path(r, &path) != NGX_OK) {
        return NGX_ERROR;
    }

    named = visit->folder;

    if (named.data == NULL) {
        ngx_str_set(&named, "");

        if (visit->mode & NGX_HTTP_COS_FRAME_ON) {
            named = visit->prefix;
        }
    }

    len = named.len - (named.len && named.data[named.len - 1] == '/');

    if (named.len && len < path.len && path.data[len] == '/'
        && ngx_memcmp(named.data, path.data, len) == 0)
    {
        path.len = len + 1;
    }

    while (path.len && path.data[path.len - 1] != '/') {
        path.len--;
    }

    if (path.len && path.data[0] != '/') {
        path.len = 0;
    }

    visit->folder = path;

    return NGX_OK;
}


ngx_int_t
ngx_http_cos_encode_path(ngx_pool_t *pool, ngx_str_t *path, ngx_str_t *encoded)
{
    u_char *p;
    size_t  i;

    p = ngx_pnalloc(pool, 3 * path->len);
    if (p == NULL) {
        return NGX_ERROR;
    }

    encoded->data = p;

    for (i = 0; i < path->len; i++) {
        if (path->data[i] == '/') {
            *p++ = '/';

        } else {
            p = (u_char *) ngx_escape_uri(p, &path->data[i], 1,
                                          NGX_ESCAPE_URI_COMPONENT);
        }
    }

    encoded->len = p - encoded->data;

    return NGX_OK;
}


ngx_int_t
ngx_http_cos_confine(ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
                     ngx_http_cos_page_policy_e policy)
{
    ngx_int_t          rc;
    ngx_str_t          path, value;
    ngx_str_t          folder = ngx_string("");
    ngx_str_t          base = ngx_string("'none'");
    ngx_str_t          frame = ngx_string("");
    ngx_http_cos_ctx_t ctx;

    static ngx_str_t name = ngx_string("Content-Security-Policy");

    ngx_memzero(&ctx, sizeof(ngx_http_cos_ctx_t));
    ctx.request = r;

    rc = (policy == NGX_HTTP_COS_POLICY_INERT || visit->folder.len == 0)
             ? NGX_DECLINED
             : ngx_http_cos_set_origin(&ctx);

    if (rc == NGX_ERROR) {
        return NGX_ERROR;
    }

    if (rc == NGX_OK && !ctx.origin_fits_csp) {
        ngx_str_set(&folder, "'self'");
        base = folder;

    } else if (rc == NGX_OK) {
        if (ngx_http_cos_encode_path(r->pool, &visit->folder, &path) != NGX_OK
            || ngx_http_cos_format(r->pool, &folder, "%V%V", &ctx.origin, &path)
                   != NGX_OK
            || ngx_http_cos_format(r->pool, &frame,
                                   "%V" NGX_HTTP_COS_MARKER "%V/", &folder,
                                   &visit->ticket)
                   != NGX_OK)
        {
            return NGX_ERROR;
        }

        base = frame;
    }

    ngx_http_cos_take_headers(r, ngx_http_cos_fixed_headers, &value);

    if (ngx_http_cos_format(r->pool, &value, ngx_http_cos_page_policies[policy],
                            &folder, &folder, &folder, &folder, &folder, &base,
                            &frame)
            != NGX_OK
        || (policy != NGX_HTTP_COS_POLICY_MOVED
            && ngx_http_cos_allow_ancestors(r, &value) != NGX_OK)
        || !ngx_http_cos_push_header(r, &name, &value)
        || !ngx_http_cos_add_header(r, "X-Content-Type-Options", "nosniff")
        || !ngx_http_cos_add_header(r, "Referrer-Policy", "no-referrer")
        || !ngx_http_cos_add_header(r, "X-DNS-Prefetch-Control", "off")
        || !ngx_http_cos_add_header(r, "Permissions-Policy",
                                    ngx_http_cos_permissions))
    {
        return NGX_ERROR;
    }

    /* it would keep the user from a link that they agree to */

    if (policy != NGX_HTTP_COS_POLICY_EXIT
        && !ngx_http_cos_add_header(r, "Connection-Allowlist",
                                    "(response-origin)"))
    {
        return NGX_ERROR;
    }

    return NGX_OK;
}


ngx_uint_t
ngx_http_cos_take_headers(ngx_http_request_t *r, const char **names,
                          ngx_str_t *value)
{
    ngx_uint_t       i, n;
    ngx_list_part_t *part;
    ngx_table_elt_t *h;

    n = 0;

    for (part = &r->headers_out.headers.part; part; part = part->next) {
        h = part->elts;

        for (i = 0; i < part->nelts; i++) {
            if (h[i].hash && ngx_http_cos_is_one_of(&h[i].key, names)) {
                h[i].hash = 0;
                *value = h[i].value;
                n++;
            }
        }
    }

    return n;
}
