/* cosd's REPLY: checking its fields, and making response headers of them. */

#include "ngx_http_cos.h"


static const char *ngx_http_cos_reply_field(ngx_http_cos_reply_t *reply,
                                            ngx_str_t *name, ngx_str_t *value);
static const char *ngx_http_cos_check_reply(ngx_http_cos_ctx_t *ctx);
static ngx_uint_t  ngx_http_cos_header_field(ngx_str_t *name);
static ngx_uint_t  ngx_http_cos_valid_header(ngx_str_t *name, ngx_str_t *value);
static ngx_uint_t  ngx_http_cos_header_is(ngx_str_t *name, const char *text);
static void        ngx_http_cos_set_content_type(ngx_http_request_t *r,
                                                 ngx_str_t          *value);


/* these describe our connection with the client, or nginx writes them itself */

static const char *ngx_http_cos_own_headers[] = {
    "connection", "content-length",    "date",    "keep-alive",
    "server",     "transfer-encoding", "upgrade", NULL
};


ngx_int_t
ngx_http_cos_parse_reply(ngx_http_cos_ctx_t *ctx, ngx_str_t *fields)
{
    ngx_int_t             rc;
    ngx_str_t             rest, name, value;
    const char           *wrong;
    ngx_http_cos_reply_t *reply;

    reply = &ctx->reply;

    reply->content_length = -1;
    ngx_str_set(&reply->message, "");

    reply->fields.len = fields->len;
    reply->fields.data = ngx_pstrdup(ctx->request->pool, fields);
    if (reply->fields.data == NULL) {
        return NGX_ERROR;
    }

    rest = reply->fields;

    do {
        rc = ngx_cos_field_take(&rest, &name, &value);

        if (rc == NGX_OK) {
            wrong = ngx_http_cos_reply_field(reply, &name, &value);

        } else if (rc == NGX_DONE) {
            wrong = ngx_http_cos_check_reply(ctx);

        } else {
            wrong = "a malformed field";
        }

    } while (rc == NGX_OK && wrong == NULL);

    if (wrong) {
        ngx_log_error(NGX_LOG_ERR, ctx->request->connection->log, 0,
                      "cosd replied with %s", wrong);
        return NGX_DECLINED;
    }

    return NGX_OK;
}


static const char *
ngx_http_cos_reply_field(ngx_http_cos_reply_t *reply, ngx_str_t *name,
                         ngx_str_t *value)
{
    if (ngx_http_cos_header_field(name)) {

        if (ngx_http_cos_header_is(name, "content-length")) {
            reply->content_length = ngx_atoof(value->data, value->len);
        }

        return ngx_http_cos_valid_header(name, value) ? NULL
                                                      : "an invalid header";
    }

    if (ngx_cos_str_is(name, "status")) {
        reply->status = ngx_atoi(value->data, value->len);

    } else if (ngx_cos_str_is(name, "max-message")) {
        reply->max_message = ngx_atoof(value->data, value->len);

    } else if (ngx_cos_str_is(name, "user")) {
        reply->user = *value;

    } else if (ngx_cos_str_is(name, "gadget")) {
        reply->gadget = *value;

    } else if (ngx_cos_str_is(name, "title")) {
        reply->title = *value;

    } else if (ngx_cos_str_is(name, "refused")) {
        reply->refused = 1;

    } else if (ngx_cos_str_is(name, "message")) {
        reply->message = *value;

    } else if (ngx_cos_str_is(name, "link")) {
        reply->link = *value;

    } else if (ngx_cos_str_is(name, "link-text")) {
        reply->link_text = *value;

    } else if (ngx_cos_str_is(name, "page")) {

        if (ngx_cos_str_is(value, "shell")) {
            reply->page = NGX_HTTP_COS_SHELL;

        } else if (ngx_cos_str_is(value, "error")) {
            reply->page = NGX_HTTP_COS_ERROR;

        } else if (ngx_cos_str_is(value, "workshop")) {
            reply->page = NGX_HTTP_COS_WORKSHOP;

        } else {
            return "a kind of page that this module does not know";
        }
    }

    return NULL;
}


static const char *
ngx_http_cos_check_reply(ngx_http_cos_ctx_t *ctx)
{
    ngx_http_cos_reply_t *reply;

    reply = &ctx->reply;

    if (reply->status == NGX_HTTP_SWITCHING_PROTOCOLS && ctx->websocket_key) {
        return (reply->max_message > 0) ? NULL : "no message limit";
    }

    if (reply->status < NGX_HTTP_OK || reply->status > 599
        || (reply->page == NGX_HTTP_COS_ERROR
            && reply->status < NGX_HTTP_BAD_REQUEST)
        || (reply->page == NGX_HTTP_COS_SHELL && reply->status != NGX_HTTP_OK))
    {
        return "an invalid status";
    }

    if (reply->page == NGX_HTTP_COS_SHELL && reply->gadget.len == 0) {
        return "a shell for no gadget";
    }

    return NULL;
}


ngx_int_t
ngx_http_cos_add_reply_headers(ngx_http_cos_ctx_t *ctx)
{
    ngx_str_t           rest, name, value;
    ngx_uint_t          cache_control;
    ngx_table_elt_t    *h;
    ngx_http_request_t *r;

    r = ctx->request;
    rest = ctx->reply.fields;
    cache_control = 0;

    while (ngx_cos_field_take(&rest, &name, &value) == NGX_OK) {

        if (!ngx_http_cos_header_field(&name)) {
            continue;
        }

        if (ngx_http_cos_is_one_of(&name, ngx_http_cos_own_headers)) {
            continue;
        }

        if (ngx_http_cos_header_is(&name, "content-type")) {
            ngx_http_cos_set_content_type(r, &value);
            continue;
        }

        h = ngx_http_cos_push_header(r, &name, &value);
        if (h == NULL) {
            return NGX_ERROR;
        }

        if (ngx_http_cos_header_is(&name, "etag")) {
            r->headers_out.etag = h;

        } else if (ngx_http_cos_header_is(&name, "content-encoding")) {
            r->headers_out.content_encoding = h;

        } else if (ngx_http_cos_header_is(&name, "cache-control")) {
            cache_control = 1;
        }
    }

    /* what cosd says is for one user, unless it says otherwise */

    if (!cache_control
        && !ngx_http_cos_add_header(r, "Cache-Control", "no-store")) {
        return NGX_ERROR;
    }

    return NGX_OK;
}


/* If the field is a header, cuts its name down to the header's. */

static ngx_uint_t
ngx_http_cos_header_field(ngx_str_t *name)
{
    static ngx_str_t prefix = ngx_string("header:");

    if (name->len < prefix.len
        || ngx_memcmp(name->data, prefix.data, prefix.len) != 0)
    {
        return 0;
    }

    name->data += prefix.len;
    name->len -= prefix.len;

    return 1;
}


static ngx_uint_t
ngx_http_cos_valid_header(ngx_str_t *name, ngx_str_t *value)
{
    size_t i;
    u_char ch;

    for (i = 0; i < name->len; i++) {
        ch = name->data[i];

        if (ch <= ' ' || ch >= 0x7f || ch == ':') {
            return 0;
        }
    }

    for (i = 0; i < value->len; i++) {
        ch = value->data[i];

        if ((ch < ' ' && ch != '\t') || ch == 0x7f) {
            return 0;
        }
    }

    return name->len > 0;
}


static ngx_uint_t
ngx_http_cos_header_is(ngx_str_t *name, const char *text)
{
    return name->len == ngx_strlen(text)
           && ngx_strncasecmp(name->data, (u_char *) text, name->len) == 0;
}


static void
ngx_http_cos_set_content_type(ngx_http_request_t *r, ngx_str_t *value)
{
    u_char *p;

    /* "gzip_types" and the like match the part before any parameter */

    p = ngx_strlchr(value->data, value->data + value->len, ';');

    r->headers_out.content_type = *value;
    r->headers_out.content_type_len =
        p ? (size_t) (p - value->data) : value->len;
}
