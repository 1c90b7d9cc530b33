/*
 * What a proxy in front does to a response cannot be undone, but it can be
 * seen.  Asked with "?cos-check", we repeat each header as "Cos-Sent-NAME",
 * and say where we take ourselves to be.  Pages and "cosctl doctor" compare.
 */

#include "ngx_http_cos.h"


static ngx_int_t ngx_http_cos_check_repeat(ngx_http_request_t *r,
                                           ngx_str_t *name, ngx_str_t *value);


/* a script must not get to read a cookie, and gzip changes the other two */

static const char *ngx_http_cos_check_untold[] = { "Set-Cookie", "ETag", "Vary",
                                                   NULL };


ngx_uint_t
ngx_http_cos_is_check(ngx_http_request_t *r)
{
    return ngx_cos_str_is(&r->args, "cos-check");
}


ngx_int_t
ngx_http_cos_answer_check(ngx_http_cos_ctx_t *ctx, ngx_array_t *headers)
{
    ngx_str_t                value;
    ngx_uint_t               i;
    ngx_table_elt_t         *h;
    ngx_http_request_t      *r;
    ngx_http_cos_loc_conf_t *lcf;

    static ngx_str_t address = ngx_string("Cos-Address");
    static ngx_str_t type = ngx_string("Content-Type");
    static ngx_str_t length = ngx_string("Content-Length");

    r = ctx->request;
    h = headers->elts;

    for (i = 0; i < headers->nelts; i++) {
        if (h[i].hash
            && !ngx_http_cos_is_one_of(&h[i].key, ngx_http_cos_check_untold)
            && ngx_http_cos_check_repeat(r, &h[i].key, &h[i].value) != NGX_OK)
        {
            return NGX_ERROR;
        }
    }

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (ngx_http_cos_format(r->pool, &value, "%V%V/", &ctx->origin, &lcf->base)
            != NGX_OK
        || !ngx_http_cos_push_header(r, &address, &value))
    {
        return NGX_ERROR;
    }

    if (r->headers_out.content_length_n >= 0) {
        value.data = ngx_pnalloc(r->pool, NGX_OFF_T_LEN);
        if (value.data == NULL) {
            return NGX_ERROR;
        }

        value.len =
            ngx_sprintf(value.data, "%O", r->headers_out.content_length_n)
            - value.data;

        if (ngx_http_cos_check_repeat(r, &length, &value) != NGX_OK) {
            return NGX_ERROR;
        }
    }

    return ngx_http_cos_check_repeat(r, &type, &r->headers_out.content_type);
}


static ngx_int_t
ngx_http_cos_check_repeat(ngx_http_request_t *r, ngx_str_t *name,
                          ngx_str_t *value)
{
    ngx_str_t sent;

    if (value->len == 0) {
        return NGX_OK;
    }

    if (ngx_http_cos_format(r->pool, &sent, "Cos-Sent-%V", name) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_http_cos_push_header(r, &sent, value) ? NGX_OK : NGX_ERROR;
}
