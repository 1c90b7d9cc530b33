/* What "cos_sandbox" and "cos_frame" read in a request, and change in it. */

#include "ngx_http_cos_sandbox.h"


static ngx_int_t ngx_http_cos_keep_only_gzip(ngx_pool_t *pool,
                                             ngx_str_t  *value);


/* values of "Sec-Fetch-Dest" for which a browser shows no page */

static const char *ngx_http_cos_parts[] = { "audio", "font",  "image", "script",
                                            "style", "video", NULL };

static const char *ngx_http_cos_conditions[] = { "If-Modified-Since",
                                                 "If-None-Match", "If-Range",
                                                 "Range", NULL };


ngx_uint_t
ngx_http_cos_hides_dots(ngx_http_request_t *r)
{
    ngx_str_t path;

    if (!r->quoted_uri) {
        return 0;
    }

    path = ngx_http_cos_raw_path(r);

    if (!ngx_strlcasestrn(path.data, path.data + path.len, (u_char *) "%2f",
                          3 - 1)) {
        return 0;
    }

    if (ngx_http_cos_decoded_path(r, &path) != NGX_OK) {
        return 1;
    }

    return ngx_http_cos_has_dots(&path);
}


/* On Windows a backslash is a slash, and Java drops what follows a ";". */

ngx_uint_t
ngx_http_cos_has_dots(ngx_str_t *path)
{
    u_char *p, *last;

    last = path->data + path->len;

    for (p = path->data; last - p >= 3; p++) {
        if ((*p == '/' || *p == '\\') && p[1] == '.' && p[2] == '.'
            && (last - p == 3 || ngx_strchr("/\\;", p[3])))
        {
            return 1;
        }
    }

    return 0;
}


ngx_uint_t
ngx_http_cos_is_navigation(ngx_http_request_t *r)
{
    return ngx_http_cos_header_has(r, "Accept", "text/html");
}


ngx_str_t
ngx_http_cos_raw_path(ngx_http_request_t *r)
{
    ngx_str_t path = { 0, r->unparsed_uri.data };

    while (path.len < r->unparsed_uri.len && path.data[path.len] != '?') {
        path.len++;
    }

    return path;
}


ngx_int_t
ngx_http_cos_decoded_path(ngx_http_request_t *r, ngx_str_t *path)
{
    u_char   *dst;
    ngx_str_t raw;

    raw = ngx_http_cos_raw_path(r);

    if (raw.len == 0 || !ngx_strlchr(raw.data, raw.data + raw.len, '%')) {
        *path = raw;
        return NGX_OK;
    }

    path->data = ngx_pnalloc(r->pool, raw.len + 1);
    if (path->data == NULL) {
        return NGX_ERROR;
    }

    dst = path->data;
    ngx_unescape_uri(&dst, &raw.data, raw.len, 0);
    path->len = dst - path->data;

    return NGX_OK;
}


/*
 * A part of a page cannot be wrapped, and a 304 would bless a copy that was
 * cached unwrapped.  The proxy modules send the list of headers, so they get
 * a new one.  nginx's range filter reads r->headers_in.range, and so still
 * serves ranges of what is not wrapped.
 */

ngx_int_t
ngx_http_cos_ask_for_page(ngx_http_request_t *r)
{
    ngx_str_t       *dest;
    ngx_list_t       headers;
    ngx_uint_t       i, whole;
    ngx_list_part_t *part;
    ngx_table_elt_t *h, *copy;

    static const char *encoding[] = { "Accept-Encoding", NULL };

    whole = (r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
            && !(ngx_http_cos_find_header(r, "Sec-Fetch-Dest", &dest)
                 && ngx_http_cos_is_one_of(dest, ngx_http_cos_parts));

    if (ngx_list_init(&headers, r->pool, 20, sizeof(ngx_table_elt_t)) != NGX_OK)
    {
        return NGX_ERROR;
    }

    for (part = &r->headers_in.headers.part; part; part = part->next) {
        h = part->elts;

        for (i = 0; i < part->nelts; i++) {

            if (whole
                && ngx_http_cos_is_one_of(&h[i].key, ngx_http_cos_conditions)) {
                continue;
            }

            if (ngx_http_cos_is_one_of(&h[i].key, encoding)
                && ngx_http_cos_keep_only_gzip(r->pool, &h[i].value) != NGX_OK)
            {
                return NGX_ERROR;
            }

            copy = ngx_list_push(&headers);
            if (copy == NULL) {
                return NGX_ERROR;
            }

            *copy = h[i];
        }
    }

    r->headers_in.headers = headers;

    if (headers.last == &headers.part) {
        r->headers_in.headers.last = &r->headers_in.headers.part;
    }

    if (whole) {
        r->headers_in.if_modified_since = NULL;
        r->headers_in.if_none_match = NULL;
    }

    return NGX_OK;
}


/* The value may be a constant of HTTP/2, and must end with a null character. */

static ngx_int_t
ngx_http_cos_keep_only_gzip(ngx_pool_t *pool, ngx_str_t *value)
{
    u_char *p, *last, *comma;

    last = value->data + value->len;

    p = ngx_strlcasestrn(value->data, last, (u_char *) "gzip", 4 - 1);
    if (p == NULL) {
        ngx_str_set(value, "identity");
        return NGX_OK;
    }

    comma = ngx_strlchr(p, last, ',');

    value->len = (comma ? comma : last) - p;

    value->data = ngx_pnalloc(pool, value->len + 1);
    if (value->data == NULL) {
        return NGX_ERROR;
    }

    ngx_cpystrn(value->data, p, value->len + 1);

    return NGX_OK;
}
