/* The headers of a response under "cos_sandbox" or "cos_frame". */

#include "ngx_http_cos_sandbox.h"


#define NGX_HTTP_COS_CLOSED                                                    \
    "worker-src 'none'; connect-src 'none'; frame-src 'none'; "                \
    "form-action 'none'; base-uri 'none'; webrtc 'block'; "                    \
    "frame-ancestors 'none'"


static ngx_str_t  ngx_http_cos_settle_type(ngx_http_request_t *r);
static ngx_int_t  ngx_http_cos_wrap(ngx_http_request_t *r, ngx_uint_t as_text,
                                    ngx_http_cos_srcdoc_t **srcdoc);
static ngx_int_t  ngx_http_cos_confine(ngx_http_request_t *r, const char *csp);
static ngx_uint_t ngx_http_cos_take_headers(ngx_http_request_t *r,
                                            const char        **names,
                                            ngx_str_t          *value);
static ngx_uint_t ngx_http_cos_is_xml(ngx_str_t *type);


/* each "%V" is the page's folder */

static const char ngx_http_cos_page_csp[] =
    "sandbox " NGX_HTTP_COS_SANDBOX_FLAGS "; default-src 'none'; "
    "script-src 'unsafe-inline' 'unsafe-eval' %V; "
    "style-src 'unsafe-inline' %V; img-src data: blob: %V; "
    "media-src data: blob:; font-src data:; " NGX_HTTP_COS_CLOSED;

/* for what "cos_frame" does not wrap, where a script could navigate away */

static const char ngx_http_cos_inert_csp[] =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; " NGX_HTTP_COS_CLOSED;


/* clang-format off */

static const char  *ngx_http_cos_html_types[] = {
    "text/html", NULL
};

/* XML that the HTML parser can draw */

static const char  *ngx_http_cos_drawn_types[] = {
    "application/xhtml+xml", "image/svg+xml", NULL
};

static const char  *ngx_http_cos_code_types[] = {
    "application/javascript", "application/x-javascript", "text/css",
    "text/javascript", NULL
};

/* a browser guesses for these, or takes the type from the body */

static const char  *ngx_http_cos_unknown_types[] = {
    "*/*", "application/unknown", "multipart/x-mixed-replace",
    "unknown/unknown", NULL
};

/* even "add_header" cannot set these */

static const char  *ngx_http_cos_fixed_headers[] = {
    "Connection-Allowlist", "Link", "Permissions-Policy", "Referrer-Policy",
    "Refresh", "X-Content-Type-Options", "X-DNS-Prefetch-Control", NULL
};

/* clang-format on */


ngx_int_t
ngx_http_cos_sandbox_headers(ngx_http_request_t *r, ngx_uint_t mode,
                             ngx_http_cos_srcdoc_t **srcdoc)
{
    ngx_int_t  rc;
    ngx_str_t  type, value;
    ngx_uint_t status;

    static const char *cors[] = { "Access-Control-Allow-Origin", NULL };

    *srcdoc = NULL;

    status = r->headers_out.status;

    if (status < NGX_HTTP_OK || status == NGX_HTTP_NO_CONTENT
        || status == NGX_HTTP_NOT_MODIFIED)
    {
        ngx_str_set(&type, "");

    } else {
        type = ngx_http_cos_settle_type(r);
    }

    /* the page has no origin, so its modules come from a foreign one */

    if (ngx_http_cos_is_one_of(&type, ngx_http_cos_code_types)) {
        ngx_http_cos_take_headers(r, cors, &value);

        if (!ngx_http_cos_add_header(r, cors[0], "*")) {
            return NGX_ERROR;
        }
    }

    if (!(mode & NGX_HTTP_COS_FRAME_ON)) {
        return ngx_http_cos_confine(r, ngx_http_cos_page_csp);
    }

    if (ngx_http_cos_is_one_of(&type, ngx_http_cos_html_types)) {
        rc = ngx_http_cos_wrap(r, 0, srcdoc);

    } else if (ngx_http_cos_is_xml(&type)) {

        /* an image stays as it is; opened as a page, it could have links */

        if (!ngx_http_cos_add_header(r, "Vary", "Accept")) {
            return NGX_ERROR;
        }

        rc =
            ngx_http_cos_header_has(r, "Accept", "text/html")
                ? ngx_http_cos_wrap(
                    r, !ngx_http_cos_is_one_of(&type, ngx_http_cos_drawn_types),
                    srcdoc)
                : NGX_OK;

    } else {
        rc = NGX_OK;
    }

    if (rc != NGX_OK) {
        return rc;
    }

    return ngx_http_cos_confine(r, *srcdoc ? ngx_http_cos_page_csp
                                           : ngx_http_cos_inert_csp);
}


/* Leaves one type, that a browser reads as we do, and gives it bare. */

static ngx_str_t
ngx_http_cos_settle_type(ngx_http_request_t *r)
{
    u_char    *p, *last;
    ngx_str_t *full, type;

    static const char *name[] = { "Content-Type", NULL };

    full = &r->headers_out.content_type;

    if (ngx_http_cos_take_headers(r, name, full)) {
        r->headers_out.content_type_len = 0;
        r->headers_out.content_type_lowcase = NULL;
    }

    type = *full;

    if (type.len) {
        last = type.data + type.len;

        while (type.data < last && ngx_strchr(" \t", *type.data)) {
            type.data++;
        }

        for (p = type.data; p < last && !ngx_strchr(" \t;,", *p); p++) {
            /* void */
        }

        type.len = p - type.data;
    }

    if (type.len == 0 || !ngx_strlchr(type.data, type.data + type.len, '/')
        || ngx_http_cos_is_one_of(&type, ngx_http_cos_unknown_types))
    {
        ngx_str_set(&type, "text/plain");

    } else if (!ngx_strlchr(full->data, full->data + full->len, ',')) {
        return type;
    }

    /* of a list of types, a browser would take the last */

    *full = type;

    r->headers_out.content_type_len = type.len;
    r->headers_out.content_type_lowcase = NULL;
    r->headers_out.charset.len = 0;

    return type;
}


static ngx_int_t
ngx_http_cos_wrap(ngx_http_request_t *r, ngx_uint_t as_text,
                  ngx_http_cos_srcdoc_t **srcdoc)
{
    ngx_str_t               charset, encoding;
    ngx_uint_t              n, gzipped;
    ngx_http_headers_out_t *out;

    static const char *name[] = { "Content-Encoding", NULL };
    static const char *gzip[] = { "gzip", "x-gzip", NULL };
    static const char *plain[] = { "", "identity", NULL };
    static const char *utf8[] = { "utf-8", NULL };

    out = &r->headers_out;

    if (out->status == NGX_HTTP_PARTIAL_CONTENT || out->content_offset) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "\"cos_frame\" cannot wrap a part of a page");
        return NGX_DECLINED;
    }

    ngx_str_set(&encoding, "");

    n = ngx_http_cos_take_headers(r, name, &encoding);
    out->content_encoding = NULL;

    gzipped = ngx_http_cos_is_one_of(&encoding, gzip);

    if (n > 1 || !(gzipped || ngx_http_cos_is_one_of(&encoding, plain))) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "\"cos_frame\" cannot wrap a page in the encoding "
                      "\"%s%V\"",
                      n > 1 ? "..., " : "", &encoding);
        return NGX_DECLINED;
    }

    charset = ngx_http_cos_find_charset(
        out->content_type.data, out->content_type.data + out->content_type.len);

    if (charset.len == 0) {
        charset = out->charset;
    }

    *srcdoc = ngx_http_cos_srcdoc_create(r, &charset, gzipped, as_text);
    if (*srcdoc == NULL) {
        return NGX_ERROR;
    }

    /*
     * Any other charset is named in a <meta>, by which a browser will not take
     * one that could read the page's bytes as our markup.
     */

    ngx_str_set(&out->content_type, "text/html");
    out->content_type_len = out->content_type.len;
    out->content_type_lowcase = NULL;

    out->charset = charset;

    if (!ngx_http_cos_is_one_of(&charset, utf8)) {
        out->charset.len = 0;
    }

    ngx_http_clear_content_length(r);
    ngx_http_clear_accept_ranges(r);
    ngx_http_clear_last_modified(r);
    ngx_http_clear_etag(r);

    r->main_filter_need_in_memory = 1;

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_confine(ngx_http_request_t *r, const char *csp)
{
    ngx_str_t folder, value;

    static ngx_str_t name = ngx_string("Content-Security-Policy");

    ngx_http_cos_take_headers(r, ngx_http_cos_fixed_headers, &value);

    if (ngx_http_cos_page_folder(r, &folder) != NGX_OK
        || ngx_http_cos_format(r->pool, &value, csp, &folder, &folder, &folder)
               != NGX_OK
        || ngx_http_cos_allow_ancestors(r, &value) != NGX_OK
        || !ngx_http_cos_push_header(r, &name, &value)
        || !ngx_http_cos_add_header(r, "Connection-Allowlist",
                                    "(response-origin)")
        || !ngx_http_cos_add_header(r, "X-Content-Type-Options", "nosniff")
        || !ngx_http_cos_add_header(r, "Referrer-Policy", "no-referrer")
        || !ngx_http_cos_add_header(r, "X-DNS-Prefetch-Control", "off")
        || !ngx_http_cos_add_header(r, "Permissions-Policy",
                                    ngx_http_cos_permissions))
    {
        return NGX_ERROR;
    }

    return NGX_OK;
}


/* Removes them.  Returns how many there were, and the last one's value. */

static ngx_uint_t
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


static ngx_uint_t
ngx_http_cos_is_xml(ngx_str_t *type)
{
    ngx_str_t end;

    static const char *ends[] = { "/xml", "+xml", "/xsl", NULL };

    if (type->len < 4) {
        return 0;
    }

    end.len = 4;
    end.data = type->data + type->len - 4;

    return ngx_http_cos_is_one_of(&end, ends);
}
