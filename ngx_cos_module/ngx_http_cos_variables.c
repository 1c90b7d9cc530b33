/* The variables, which are for access logs. */

#include "ngx_http_cos_websocket.h"


static ngx_int_t ngx_http_cos_reply_variable(ngx_http_request_t        *r,
                                             ngx_http_variable_value_t *v,
                                             uintptr_t                  data);
static ngx_int_t ngx_http_cos_count_variable(ngx_http_request_t        *r,
                                             ngx_http_variable_value_t *v,
                                             uintptr_t                  data);
static ngx_int_t ngx_http_cos_code_variable(ngx_http_request_t        *r,
                                            ngx_http_variable_value_t *v,
                                            uintptr_t                  data);
static ngx_int_t ngx_http_cos_reason_variable(ngx_http_request_t        *r,
                                              ngx_http_variable_value_t *v,
                                              uintptr_t                  data);
static ngx_http_cos_websocket_t *ngx_http_cos_websocket(ngx_http_request_t *r);
static ngx_int_t                 ngx_http_cos_set_number(ngx_http_request_t        *r,
                                                         ngx_http_variable_value_t *v,
                                                         uint64_t                   n);
static ngx_int_t                 ngx_http_cos_set_text(ngx_http_request_t        *r,
                                                       ngx_http_variable_value_t *v,
                                                       ngx_str_t                 *text);


/* clang-format off */

static ngx_http_variable_t  ngx_http_cos_variables[] = {

    { ngx_string("cos_user"), NULL, ngx_http_cos_reply_variable,
      offsetof(ngx_http_cos_reply_t, user), NGX_HTTP_VAR_NOCACHEABLE, 0 },

    { ngx_string("cos_gadget"), NULL, ngx_http_cos_reply_variable,
      offsetof(ngx_http_cos_reply_t, gadget), NGX_HTTP_VAR_NOCACHEABLE, 0 },

    { ngx_string("cos_messages_received"), NULL, ngx_http_cos_count_variable,
      offsetof(ngx_http_cos_websocket_t, received),
      NGX_HTTP_VAR_NOCACHEABLE, 0 },

    { ngx_string("cos_messages_sent"), NULL, ngx_http_cos_count_variable,
      offsetof(ngx_http_cos_websocket_t, sent), NGX_HTTP_VAR_NOCACHEABLE, 0 },

    { ngx_string("cos_close_code"), NULL, ngx_http_cos_code_variable,
      0, NGX_HTTP_VAR_NOCACHEABLE, 0 },

    { ngx_string("cos_close_reason"), NULL, ngx_http_cos_reason_variable,
      0, NGX_HTTP_VAR_NOCACHEABLE, 0 },

      ngx_http_null_variable
};

/* clang-format on */


ngx_int_t
ngx_http_cos_add_variables(ngx_conf_t *cf)
{
    ngx_http_variable_t *var, *v;

    for (v = ngx_http_cos_variables; v->name.len; v++) {
        var = ngx_http_add_variable(cf, &v->name, v->flags);
        if (var == NULL) {
            return NGX_ERROR;
        }

        var->get_handler = v->get_handler;
        var->data = v->data;
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_cos_reply_variable(ngx_http_request_t *r, ngx_http_variable_value_t *v,
                            uintptr_t data)
{
    ngx_http_cos_ctx_t *ctx;

    ctx = ngx_http_get_module_ctx(r, ngx_http_cos_module);

    if (ctx == NULL) {
        v->not_found = 1;
        return NGX_OK;
    }

    return ngx_http_cos_set_text(r, v,
                                 (ngx_str_t *) ((char *) &ctx->reply + data));
}


static ngx_int_t
ngx_http_cos_count_variable(ngx_http_request_t *r, ngx_http_variable_value_t *v,
                            uintptr_t data)
{
    ngx_http_cos_websocket_t *ws;

    ws = ngx_http_cos_websocket(r);

    if (ws == NULL) {
        v->not_found = 1;
        return NGX_OK;
    }

    return ngx_http_cos_set_number(r, v, *(uint64_t *) ((char *) ws + data));
}


static ngx_int_t
ngx_http_cos_code_variable(ngx_http_request_t *r, ngx_http_variable_value_t *v,
                           uintptr_t data)
{
    ngx_http_cos_websocket_t *ws;

    ws = ngx_http_cos_websocket(r);

    if (ws == NULL || ws->close_code == 0) {
        v->not_found = 1;
        return NGX_OK;
    }

    return ngx_http_cos_set_number(r, v, ws->close_code);
}


static ngx_int_t
ngx_http_cos_reason_variable(ngx_http_request_t        *r,
                             ngx_http_variable_value_t *v, uintptr_t data)
{
    ngx_http_cos_websocket_t *ws;

    ws = ngx_http_cos_websocket(r);

    if (ws == NULL) {
        v->not_found = 1;
        return NGX_OK;
    }

    return ngx_http_cos_set_text(r, v, &ws->close_reason);
}


static ngx_http_cos_websocket_t *
ngx_http_cos_websocket(ngx_http_request_t *r)
{
    ngx_http_cos_ctx_t *ctx;

    ctx = ngx_http_get_module_ctx(r, ngx_http_cos_module);

    return ctx ? ctx->websocket : NULL;
}


static ngx_int_t
ngx_http_cos_set_number(ngx_http_request_t *r, ngx_http_variable_value_t *v,
                        uint64_t n)
{
    u_char    digits[NGX_INT64_LEN];
    ngx_str_t text;

    text.data = digits;
    text.len = ngx_sprintf(digits, "%uL", n) - digits;

    return ngx_http_cos_set_text(r, v, &text);
}


/* The text is one line even where nginx escapes nothing, as in a header. */

static ngx_int_t
ngx_http_cos_set_text(ngx_http_request_t *r, ngx_http_variable_value_t *v,
                      ngx_str_t *text)
{
    size_t i;
    u_char ch;

    if (text->len == 0) {
        v->not_found = 1;
        return NGX_OK;
    }

    v->data = ngx_pnalloc(r->pool, text->len);
    if (v->data == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < text->len; i++) {
        ch = text->data[i];
        v->data[i] = (ch < ' ' || ch == 0x7f) ? ' ' : ch;
    }

    v->len = text->len;
    v->valid = 1;
    v->no_cacheable = 1;
    v->not_found = 0;

    return NGX_OK;
}
