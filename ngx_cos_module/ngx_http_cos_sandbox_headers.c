/* What becomes of a response under "cos_sandbox" or "cos_frame". */

#include "ngx_http_cos_sandbox.h"

#include "base/embed.h"


static ngx_int_t ngx_http_cos_answer_file(ngx_http_request_t   *r,
                                          ngx_http_cos_visit_t *visit,
                                          ngx_str_t            *type);
static ngx_int_t ngx_http_cos_answer_link(ngx_http_request_t   *r,
                                          ngx_http_cos_visit_t *visit,
                                          ngx_http_cos_cargo_t *cargo);
static ngx_int_t ngx_http_cos_answer_page(ngx_http_request_t   *r,
                                          ngx_http_cos_visit_t *visit,
                                          ngx_shm_zone_t       *tickets,
                                          ngx_str_t            *type,
                                          ngx_http_cos_cargo_t *cargo);
static ngx_int_t ngx_http_cos_read_encoding(ngx_http_request_t   *r,
                                            ngx_http_cos_cargo_t *cargo);
static ngx_int_t ngx_http_cos_carry(ngx_http_request_t   *r,
                                    ngx_http_cos_visit_t *visit,
                                    ngx_http_cos_cargo_t *cargo);
static ngx_str_t ngx_http_cos_settle_type(ngx_http_request_t *r);
static void      ngx_http_cos_set_type(ngx_http_request_t *r, const char *type);
static void      ngx_http_cos_replace(ngx_http_request_t *r, ngx_uint_t status);
static ngx_uint_t ngx_http_cos_is_attachment(ngx_http_request_t *r);
static ngx_uint_t ngx_http_cos_starts_with(ngx_str_t *text, const char **list);
static ngx_uint_t ngx_http_cos_is_xml(ngx_str_t *type);


EMBED(ngx_http_cos_page_html, "build/gen/browser/page.html");
EMBED(ngx_http_cos_wrapper_html, "build/gen/browser/wrapper.html");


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

/* these two are the beginnings of types */

static const char  *ngx_http_cos_font_types[] = {
    "application/font-", "application/x-font-", "font/", NULL
};

static const char  *ngx_http_cos_media_types[] = {
    "audio/", "image/", "video/", NULL
};

/* what "add_header" may have meant for other pages, and would stop ours */

static const char  *ngx_http_cos_blocking_headers[] = {
    "Content-Security-Policy", "Content-Security-Policy-Report-Only",
    "Cross-Origin-Embedder-Policy", "Cross-Origin-Opener-Policy",
    "X-Frame-Options", NULL
};

static const char  *ngx_http_cos_caching_headers[] = {
    "Cache-Control", "CDN-Cache-Control", "Expires", "Surrogate-Control",
    "X-Accel-Expires", NULL
};

/* clang-format on */


ngx_int_t
ngx_http_cos_sandbox_headers(ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
                             ngx_shm_zone_t          *tickets,
                             ngx_http_cos_carrier_t **carrier)
{
    ngx_int_t                  rc;
    ngx_str_t                  type, value;
    ngx_uint_t                 status, framed;
    ngx_http_cos_cargo_t       cargo;
    ngx_http_cos_page_policy_e policy;

    static const char *cors[] = { "Access-Control-Allow-Origin", NULL };

    ngx_memzero(&cargo, sizeof(ngx_http_cos_cargo_t));

    status = r->headers_out.status;

    if (status < NGX_HTTP_OK || status == NGX_HTTP_NO_CONTENT
        || status == NGX_HTTP_NOT_MODIFIED)
    {
        ngx_str_set(&type, "");

    } else {
        type = ngx_http_cos_settle_type(r);
    }

    /* "add_header" may be sending the user a new cookie */

    if (visit->via == NGX_HTTP_COS_VIA_FILE && visit->ticket.len) {
        ngx_http_cos_scrub(r);
    }

    /* a page has no origin, so its modules and fonts are from a foreign one */

    if (ngx_http_cos_is_one_of(&type, ngx_http_cos_code_types)
        || ngx_http_cos_starts_with(&type, ngx_http_cos_font_types))
    {
        ngx_http_cos_take_headers(r, cors, &value);

        if (!ngx_http_cos_add_header(r, cors[0], "*")) {
            return NGX_ERROR;
        }
    }

    policy = NGX_HTTP_COS_POLICY_INERT;

    switch (visit->via) {

    case NGX_HTTP_COS_VIA_BAD:
        ngx_http_cos_replace(r, NGX_HTTP_BAD_REQUEST);
        rc = NGX_OK;
        break;

    case NGX_HTTP_COS_VIA_FILE:
        rc = ngx_http_cos_answer_file(r, visit, &type);
        break;

    case NGX_HTTP_COS_VIA_FRAME:
        ngx_http_cos_replace(r, NGX_HTTP_OK);
        ngx_str_set(&cargo.attributes, "");
        cargo.empty = 1;
        policy = NGX_HTTP_COS_POLICY_MOVED;
        rc = NGX_OK;
        break;

    default:
        framed = visit->via || (visit->mode & NGX_HTTP_COS_FRAME_ON);

        rc = ngx_http_cos_settle_folder(r, visit);

        if (rc == NGX_OK && visit->via) {
            rc = ngx_http_cos_answer_link(r, visit, &cargo);
        }

        if (rc == NGX_OK && !cargo.empty) {
            rc = ngx_http_cos_answer_page(r, visit, tickets, &type, &cargo);
        }

        if (!framed) {
            policy = NGX_HTTP_COS_POLICY_PAGE;

        } else if (cargo.empty) {
            policy = NGX_HTTP_COS_POLICY_EXIT;

        } else if (cargo.attributes.data) {
            policy = NGX_HTTP_COS_POLICY_WRAPPER;
        }
    }

    if (rc != NGX_OK) {
        return rc;
    }

    *carrier = NULL;

    if (cargo.attributes.data) {
        if (policy == NGX_HTTP_COS_POLICY_WRAPPER
            || policy == NGX_HTTP_COS_POLICY_EXIT) {
            cargo.page.data = (u_char *) ngx_http_cos_wrapper_html;
            cargo.page.len = EMBEDDED_SIZE(ngx_http_cos_wrapper_html);

        } else {
            cargo.page.data = (u_char *) ngx_http_cos_page_html;
            cargo.page.len = EMBEDDED_SIZE(ngx_http_cos_page_html);
        }

        if (ngx_http_cos_carry(r, visit, &cargo) != NGX_OK) {
            return NGX_ERROR;
        }

        *carrier = ngx_http_cos_carrier_create(r, &cargo);
        if (*carrier == NULL) {
            return NGX_ERROR;
        }
    }

    return ngx_http_cos_confine(r, visit, policy);
}


/*
 * Below a marker there are only the parts of pages.  For anything else the
 * browser is sent to the plain address, where it has no ticket.
 */

static ngx_int_t
ngx_http_cos_answer_file(ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
                         ngx_str_t *type)
{
    ngx_str_t  value;
    ngx_uint_t status, part;

    static ngx_str_t location = ngx_string("Location");

    status = r->headers_out.status;

    part = (status == NGX_HTTP_OK || status == NGX_HTTP_PARTIAL_CONTENT)
           && (ngx_http_cos_is_one_of(type, ngx_http_cos_code_types)
               || ngx_http_cos_starts_with(type, ngx_http_cos_font_types)
               || ngx_http_cos_starts_with(type, ngx_http_cos_media_types));

    if (visit->refused || !visit->mode
        || !(part || status == NGX_HTTP_NOT_MODIFIED))
    {
        ngx_http_cos_replace(r, NGX_HTTP_TEMPORARY_REDIRECT);

        /* with the dot, a path that begins with "//" names no host */

        if (ngx_http_cos_format(r->pool, &value, "/.%V", &r->unparsed_uri)
                != NGX_OK
            || !ngx_http_cos_push_header(r, &location, &value)
            || !ngx_http_cos_add_header(r, "Access-Control-Allow-Origin", "*"))
        {
            return NGX_ERROR;
        }
    }

    /* a frame that goes to this address must not find the answer in a cache */

    if (!ngx_http_cos_add_header(r, "Vary", "Accept")
        || !ngx_http_cos_add_header(r, "Cache-Control", "private"))
    {
        return NGX_ERROR;
    }

    return NGX_OK;
}


/*
 * A link that the wrapper follows has to end under "cos_frame".  A redirect
 * goes back to the wrapper's script, which checks it as it did the link; and
 * for another kind of location the script asks the user.
 */

static ngx_int_t
ngx_http_cos_answer_link(ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
                         ngx_http_cos_cargo_t *cargo)
{
    ngx_str_t  to, escaped;
    ngx_uint_t status;

    static const char *location[] = { "Location", NULL };
    static const char *name[] = { "Content-Disposition", NULL };

    status = r->headers_out.status;

    if (visit->refused || !(visit->mode & NGX_HTTP_COS_FRAME_ON)
        || visit->via == NGX_HTTP_COS_VIA_OUT)
    {
        ngx_str_set(&cargo->attributes, " data-kind=\"outside\"");

    } else if (status >= NGX_HTTP_SPECIAL_RESPONSE
               && status < NGX_HTTP_BAD_REQUEST
               && ngx_http_cos_take_headers(r, location, &to))
    {
        if (ngx_http_cos_escape(r->pool, &to, &escaped) != NGX_OK
            || ngx_http_cos_format(r->pool, &cargo->attributes,
                                   " data-kind=\"redirect\" data-to=\"%V\"",
                                   &escaped)
                   != NGX_OK)
        {
            return NGX_ERROR;
        }

    } else if (visit->via == NGX_HTTP_COS_VIA_SAVE && status == NGX_HTTP_OK
               && !ngx_http_cos_is_attachment(r))
    {
        ngx_http_cos_take_headers(r, name, &to);

        return ngx_http_cos_add_header(r, name[0], "attachment") ? NGX_OK
                                                                 : NGX_ERROR;

    } else {
        return NGX_OK;
    }

    ngx_http_cos_replace(r, NGX_HTTP_OK);
    cargo->empty = 1;

    return NGX_OK;
}


/* Leaves cargo->attributes unset if the response goes out as it is. */

static ngx_int_t
ngx_http_cos_answer_page(ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
                         ngx_shm_zone_t *tickets, ngx_str_t *type,
                         ngx_http_cos_cargo_t *cargo)
{
    ngx_int_t  rc;
    ngx_str_t  path;
    ngx_uint_t html;

    html = ngx_http_cos_is_one_of(type, ngx_http_cos_html_types);

    if (!html && !ngx_http_cos_is_xml(type)) {
        return NGX_OK;
    }

    /* an image stays as it is, and so does what a program asks for */

    if (!html || !(visit->mode & NGX_HTTP_COS_FRAME_ON)) {
        if (!ngx_http_cos_add_header(r, "Vary", "Accept")) {
            return NGX_ERROR;
        }

        if (!ngx_http_cos_is_navigation(r)) {
            return NGX_OK;
        }
    }

    if (ngx_http_cos_is_attachment(r)) {
        ngx_http_cos_set_type(r, "application/octet-stream");
        return NGX_OK;
    }

    rc = ngx_http_cos_read_encoding(r, cargo);
    if (rc != NGX_OK) {
        return rc;
    }

    if (html) {
        ngx_str_set(&cargo->attributes, " data-kind=\"html\"");

    } else if (ngx_http_cos_is_one_of(type, ngx_http_cos_drawn_types)) {
        ngx_str_set(&cargo->attributes, " data-kind=\"xml\"");

    } else {
        ngx_str_set(&cargo->attributes, " data-kind=\"text\"");
    }

    if (ngx_http_cos_decoded_path(r, &path) != NGX_OK) {
        return NGX_ERROR;
    }

    /* a ticket is for a visitor who was let in to a page of that folder */

    if (r->headers_out.status >= NGX_HTTP_SPECIAL_RESPONSE
        || ngx_http_cos_has_dots(&path))
    {
        return NGX_OK;
    }

    return ngx_http_cos_issue_ticket(r, tickets, visit);
}


static ngx_int_t
ngx_http_cos_read_encoding(ngx_http_request_t *r, ngx_http_cos_cargo_t *cargo)
{
    ngx_str_t               encoding;
    ngx_uint_t              n;
    ngx_http_headers_out_t *out;

    static const char *name[] = { "Content-Encoding", NULL };
    static const char *gzip[] = { "gzip", "x-gzip", NULL };
    static const char *plain[] = { "", "identity", NULL };

    out = &r->headers_out;

    if (out->status == NGX_HTTP_PARTIAL_CONTENT || out->content_offset) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "cannot confine a part of a page");
        return NGX_DECLINED;
    }

    ngx_str_set(&encoding, "");

    n = ngx_http_cos_take_headers(r, name, &encoding);
    out->content_encoding = NULL;

    cargo->gzipped = ngx_http_cos_is_one_of(&encoding, gzip);

    if (n > 1 || !(cargo->gzipped || ngx_http_cos_is_one_of(&encoding, plain)))
    {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "cannot confine a page in the encoding \"%s%V\"",
                      n > 1 ? "..., " : "", &encoding);
        return NGX_DECLINED;
    }

    cargo->charset = ngx_http_cos_find_charset(
        out->content_type.data, out->content_type.data + out->content_type.len);

    if (cargo->charset.len == 0 && out->charset.len) {
        cargo->charset = ngx_http_cos_charset_name(
            out->charset.data, out->charset.data + out->charset.len);
    }

    return NGX_OK;
}


/* Makes the headers those of the carrier, and tells its script where it is. */

static ngx_int_t
ngx_http_cos_carry(ngx_http_request_t *r, ngx_http_cos_visit_t *visit,
                   ngx_http_cos_cargo_t *cargo)
{
    ngx_str_t folder, value;

    static const char *utf8[] = { "utf-8", NULL };

    ngx_http_cos_set_type(r, "text/html");

    /*
     * Any other charset is named in a <meta>, by which a browser will not take
     * one that could read the page's bytes as our markup.
     */

    if (ngx_http_cos_is_one_of(&cargo->charset, utf8)) {
        r->headers_out.charset = cargo->charset;
    }

    ngx_http_clear_content_length(r);
    ngx_http_clear_accept_ranges(r);
    ngx_http_clear_last_modified(r);
    ngx_http_clear_etag(r);

    ngx_http_cos_take_headers(r, ngx_http_cos_blocking_headers, &value);

    r->main_filter_need_in_memory = 1;

    if (cargo->empty || visit->ticket.len) {
        ngx_http_cos_take_headers(r, ngx_http_cos_caching_headers, &value);

        if (!ngx_http_cos_add_header(r, "Cache-Control", "private, no-store")) {
            return NGX_ERROR;
        }
    }

    if (visit->via == NGX_HTTP_COS_VIA_FRAME) {
        return NGX_OK;
    }

    value = cargo->attributes;

    if (ngx_http_cos_encode_path(r->pool, &visit->folder, &folder) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_http_cos_format(r->pool, &cargo->attributes,
                               "%V data-folder=\"%V\" data-ticket=\"%V\"",
                               &value, &folder, &visit->ticket);
}


/* Leaves one type, that a browser reads as we do, and gives it bare. */

static ngx_str_t
ngx_http_cos_settle_type(ngx_http_request_t *r)
{
    u_char                   *p, *last;
    ngx_str_t                *full, type;
    ngx_http_core_loc_conf_t *clcf;

    static const char *name[] = { "Content-Type", NULL };
    static const char *fonts[] = { "otf", "ttf", NULL };

    full = &r->headers_out.content_type;

    /* nginx's own mime.types lacks these */

    clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    if (full->data == clcf->default_type.data
        && ngx_http_cos_is_one_of(&r->exten, fonts))
    {
        ngx_http_cos_set_type(r, "font/sfnt");
    }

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

        for (p = type.data; p < last && !ngx_strchr(" \t;,(", *p); p++) {
            /* void */
        }

        type.len = p - type.data;
    }

    if (type.len == 0 || !ngx_strlchr(type.data, type.data + type.len, '/')
        || ngx_http_cos_is_one_of(&type, ngx_http_cos_unknown_types))
    {
        ngx_str_set(&type, "text/plain");

    } else if (!ngx_strlchr(full->data, full->data + full->len, ',')
               && !ngx_strlchr(full->data, full->data + full->len, '('))
    {
        return type;
    }

    /* browsers differ over a comment, and take the last of a list */

    *full = type;

    r->headers_out.content_type_len = type.len;
    r->headers_out.content_type_lowcase = NULL;
    r->headers_out.charset.len = 0;

    return type;
}


static void
ngx_http_cos_set_type(ngx_http_request_t *r, const char *type)
{
    r->headers_out.content_type.data = (u_char *) type;
    r->headers_out.content_type.len = ngx_strlen(type);
    r->headers_out.content_type_len = ngx_strlen(type);
    r->headers_out.content_type_lowcase = NULL;
    r->headers_out.charset.len = 0;
}


/* Leaves nothing of the response.  Only a 200 will have a body: a carrier. */

static void
ngx_http_cos_replace(ngx_http_request_t *r, ngx_uint_t status)
{
    ngx_http_clean_header(r);

    r->err_status = 0;
    r->headers_out.status = status;

    if (status != NGX_HTTP_OK) {
        r->headers_out.content_length_n = 0;
        r->header_only = 1;
    }
}


static ngx_uint_t
ngx_http_cos_is_attachment(ngx_http_request_t *r)
{
    ngx_uint_t       i;
    ngx_list_part_t *part;
    ngx_table_elt_t *h;

    static const char *name[] = { "Content-Disposition", NULL };
    static const char *attachment[] = { "attachment", NULL };

    for (part = &r->headers_out.headers.part; part; part = part->next) {
        h = part->elts;

        for (i = 0; i < part->nelts; i++) {
            if (h[i].hash && ngx_http_cos_is_one_of(&h[i].key, name)) {
                return ngx_http_cos_starts_with(&h[i].value, attachment);
            }
        }
    }

    return 0;
}


static ngx_uint_t
ngx_http_cos_starts_with(ngx_str_t *text, const char **list)
{
    for (/* void */; *list; list++) {
        if (text->len >= ngx_strlen(*list)
            && ngx_strncasecmp(text->data, (u_char *) *list, ngx_strlen(*list))
                   == 0)
        {
            return 1;
        }
    }

    return 0;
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
