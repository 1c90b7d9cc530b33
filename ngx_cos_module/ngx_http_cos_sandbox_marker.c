/*
 * What the scripts of browser/page/ put in an address: a marker in the path of
 * a page's files, and an argument on the links that the wrapper
 * follows.  Neither reaches a location, an origin or a log.
 */

#include "ngx_http_cos_sandbox.h"


static ngx_int_t ngx_http_cos_take_marker(ngx_http_request_t   *r,
                                          ngx_http_cos_visit_t *visit);
static ngx_int_t ngx_http_cos_take_link(ngx_http_request_t   *r,
                                        ngx_http_cos_visit_t *visit);
static ngx_str_t ngx_http_cos_find_marker(ngx_str_t *path);
static ngx_int_t ngx_http_cos_cut(ngx_pool_t *pool, ngx_str_t *text,
                                  ngx_str_t *part);
static ngx_int_t ngx_http_cos_cut_address(ngx_http_request_t *r,
                                          ngx_str_t          *part);


ngx_int_t
ngx_http_cos_unmark(ngx_http_request_t *r, ngx_http_cos_visit_t *visit)
{
    if (ngx_http_cos_take_link(r, visit) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_http_cos_take_marker(r, visit);
}


static ngx_int_t
ngx_http_cos_take_link(ngx_http_request_t *r, ngx_http_cos_visit_t *visit)
{
    size_t    path, offset;
    ngx_str_t value, arg;

    static ngx_str_t   name = ngx_string("cos-link");
    static const char *out[] = { "out", NULL };

    path = ngx_http_cos_raw_path(r).len;

    if (ngx_http_arg(r, name.data, name.len, &value) != NGX_OK
        || path + r->args.len >= r->unparsed_uri.len)
    {
        return NGX_OK;
    }

    if (value.len >= 4 && ngx_strncmp(value.data, "save", 4) == 0) {
        visit->via = NGX_HTTP_COS_VIA_SAVE;

    } else if (ngx_http_cos_is_one_of(&value, out)) {
        visit->via = NGX_HTTP_COS_VIA_OUT;

    } else {
        visit->via = NGX_HTTP_COS_VIA_LINK;
    }

    offset = value.data - 1 - name.len - r->args.data;

    /* with the "&" after it, or else with the "?" or "&" before it */

    arg.data = r->unparsed_uri.data + path + offset;
    arg.len = name.len + value.len + 2;

    if (offset + arg.len <= r->args.len) {
        arg.data++;
    }

    r->args.len -= ngx_min(arg.len, r->args.len);

    if (ngx_http_cos_cut_address(r, &arg) != NGX_OK) {
        return NGX_ERROR;
    }

    r->args.data = r->unparsed_uri.data + path + (r->args.len != 0);

    return NGX_OK;
}


/*
 * A proxy in front may let markers pass unchecked, and a frame may go anywhere
 * below its own.  So a path that looks as if it had one, however it is read, is
 * served only if all readings agree.
 */

static ngx_int_t
ngx_http_cos_take_marker(ngx_http_request_t *r, ngx_http_cos_visit_t *visit)
{
    ngx_str_t  path, raw, marker, in_raw, in_uri;
    ngx_uint_t followed;

    if (ngx_http_cos_decoded_path(r, &path) != NGX_OK) {
        return NGX_ERROR;
    }

    marker = ngx_http_cos_find_marker(&path);

    if (marker.len == 0) {
        return NGX_OK;
    }

    followed = visit->via;
    visit->via = NGX_HTTP_COS_VIA_BAD;

    visit->folder.data = path.data;
    visit->folder.len = marker.data + 1 - path.data;

    visit->ticket.data = marker.data + sizeof(NGX_HTTP_COS_MARKER);
    visit->ticket.len = marker.len - sizeof(NGX_HTTP_COS_MARKER);

    raw = ngx_http_cos_raw_path(r);
    in_raw = ngx_http_cos_find_marker(&raw);
    in_uri = ngx_http_cos_find_marker(&r->uri);

    if ((in_raw.len && ngx_http_cos_cut_address(r, &in_raw) != NGX_OK)
        || (in_uri.len
            && ngx_http_cos_cut(r->pool, &r->uri, &in_uri) != NGX_OK))
    {
        return NGX_ERROR;
    }

    if (followed || in_raw.len != marker.len || in_uri.len != marker.len
        || ngx_http_cos_find_marker(&r->uri).len || ngx_http_cos_has_dots(&path)
        || !(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
        || r->headers_in.upgrade)
    {
        return NGX_OK;
    }

    visit->via = ngx_http_cos_is_navigation(r) ? NGX_HTTP_COS_VIA_FRAME
                                               : NGX_HTTP_COS_VIA_FILE;

    return NGX_OK;
}


/* The first "/_cos-TICKET" that a slash follows.  The ticket may be empty. */

static ngx_str_t
ngx_http_cos_find_marker(ngx_str_t *path)
{
    u_char   *p, *q, *last;
    ngx_str_t marker = ngx_null_string;

    static ngx_str_t start = ngx_string("/" NGX_HTTP_COS_MARKER);

    last = path->data + path->len;

    for (p = path->data; (size_t) (last - p) > start.len; p++) {

        if (*p != '/' || ngx_strncasecmp(p, start.data, start.len) != 0) {
            continue;
        }

        for (q = p + start.len; q < last && isxdigit(*q); q++) {
            /* void */
        }

        if (q < last && *q == '/'
            && (q == p + start.len
                || q == p + start.len + NGX_HTTP_COS_TICKET_LEN))
        {
            marker.data = p;
            marker.len = q - p;
            break;
        }
    }

    return marker;
}


/* "part" is in "text", which becomes a copy without it. */

static ngx_int_t
ngx_http_cos_cut(ngx_pool_t *pool, ngx_str_t *text, ngx_str_t *part)
{
    ngx_str_t before, after;

    before.data = text->data;
    before.len = part->data - text->data;

    after.data = part->data + part->len;
    after.len = text->len - before.len - part->len;

    return ngx_http_cos_format(pool, text, "%V%V", &before, &after);
}


static ngx_int_t
ngx_http_cos_cut_address(ngx_http_request_t *r, ngx_str_t *part)
{
    if (ngx_http_cos_cut(r->pool, &r->unparsed_uri, part) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_http_cos_format(r->pool, &r->request_line, "%V %V %V",
                               &r->method_name, &r->unparsed_uri,
                               &r->http_protocol);
}
