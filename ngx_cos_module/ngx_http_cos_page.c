/* The pages that the module writes: the shell, and errors. */

#include "ngx_http_cos.h"


#define NGX_HTTP_COS_HEAD                                                       \
    "<!doctype html>\n"                                                         \
    "<html lang=\"en\">\n"                                                      \
    "<head>\n"                                                                  \
    "<meta charset=\"utf-8\">\n"                                                \
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n" \
    "<title>%V</title>\n"

#define NGX_HTTP_COS_RETRY_SECONDS "3"


typedef struct {
    ngx_uint_t status;
    ngx_str_t  text;
} ngx_http_cos_heading_t;


ngx_conf_enum_t ngx_http_cos_ui_levels[] = {
    { ngx_string("sealed"), NGX_HTTP_COS_UI_SEALED },
    { ngx_string("strict"), NGX_HTTP_COS_UI_STRICT },
    { ngx_string("loose"), NGX_HTTP_COS_UI_SEALED },
    { ngx_null_string, 0 }
};


static const char ngx_http_cos_shell_page[] = NGX_HTTP_COS_HEAD
    "<link rel=\"stylesheet\" href=\"%V/assets/shell.css?%V\">\n"
    "<script type=\"module\" src=\"%V/assets/shell.js?%V\"></script>\n"
    "</head>\n"
    "<body data-base=\"%V\" data-gadget=\"%V\" data-ui=\"%V\">%V</body>\n"
    "</html>\n";


static const char ngx_http_cos_error_page[] = NGX_HTTP_COS_HEAD
    "<style>\n"
    ":root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }\n"
    "body { display: grid; place-items: center; min-height: 90vh; margin: 0 }\n"
    "main { max-width: 30rem; margin: 1.5rem; padding: 2rem 2.5rem;\n"
    "  border: 1px solid #8884; border-radius: 12px; background: #8881;\n"
    "  overflow-wrap: anywhere }\n"
    "h1 { margin: 0; font-size: 1.5rem; font-weight: 600 }\n"
    "small { opacity: .7; letter-spacing: .05em }\n"
    "p { margin: .75rem 0 0 }\n"
    "</style>\n"
    "</head>\n"
    "<body>\n"
    "<main>\n"
    "<small>Error %V</small>\n"
    "<h1>%V</h1>\n"
    "<p>%V</p>\n"
    "<p><a href=\"%V/%V\">%V</a></p>\n"
    "</main>\n"
    "</body>\n"
    "</html>\n";


static ngx_http_cos_heading_t ngx_http_cos_headings[] = {
    { NGX_HTTP_BAD_REQUEST, ngx_string("Bad request") },
    { NGX_HTTP_UNAUTHORIZED, ngx_string("Not signed in") },
    { NGX_HTTP_FORBIDDEN, ngx_string("Not allowed") },
    { NGX_HTTP_NOT_FOUND, ngx_string("Not found") },
    { NGX_HTTP_SERVICE_UNAVAILABLE, ngx_string("Temporarily unavailable") },
    { NGX_HTTP_GATEWAY_TIME_OUT, ngx_string("No answer in time") },
    { 0, ngx_string("That did not work") }
};


ngx_int_t
ngx_http_cos_send_shell(ngx_http_cos_ctx_t *ctx)
{
    ngx_str_t               *base, style, script, title, gadget, lookout, page;
    ngx_http_request_t      *r;
    ngx_http_cos_loc_conf_t *lcf;

    r = ctx->request;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);
    base = &lcf->base;

    style = ngx_http_cos_asset_version("/assets/shell.css");
    script = ngx_http_cos_asset_version("/assets/shell.js");

    if (ngx_http_cos_escape(r->pool, &ctx->reply.title, &title) != NGX_OK
        || ngx_http_cos_escape(r->pool, &ctx->reply.gadget, &gadget) != NGX_OK
        || ngx_http_cos_make_lookout(ctx, &lookout) != NGX_OK
        || ngx_http_cos_format(r->pool, &page, ngx_http_cos_shell_page, &title,
                               base, &style, base, &script, base, &gadget,
                               &ngx_http_cos_ui_levels[lcf->ui].name, &lookout)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    r->headers_out.status =
        ctx->reply.refused ? NGX_HTTP_FORBIDDEN : NGX_HTTP_OK;

    return ngx_http_cos_send_text(ctx,
                                  lcf->ui == NGX_HTTP_COS_UI_STRICT
                                      ? NGX_HTTP_COS_STRICT_SHELL
                                      : NGX_HTTP_COS_SHELL,
                                  "text/html", &page);
}


ngx_int_t
ngx_http_cos_refuse(ngx_http_cos_ctx_t *ctx, ngx_uint_t status,
                    const char *message)
{
    ngx_str_t text = { ngx_strlen(message), (u_char *) message };

    if (!ngx_http_cos_add_header(ctx->request, "Cache-Control", "no-store")) {
        return NGX_ERROR;
    }

    return ngx_http_cos_send_error(ctx, status, &text);
}


ngx_int_t
ngx_http_cos_send_error(ngx_http_cos_ctx_t *ctx, ngx_uint_t status,
                        ngx_str_t *message)
{
    u_char                   digits[NGX_INT_T_LEN];
    ngx_str_t                code, escaped, link, link_text, page;
    ngx_uint_t               unavailable;
    ngx_http_request_t      *r;
    ngx_http_cos_heading_t  *heading;
    ngx_http_cos_loc_conf_t *lcf;

    r = ctx->request;
    r->headers_out.status = status;

    unavailable = (status == NGX_HTTP_SERVICE_UNAVAILABLE);

    if (unavailable
        && !ngx_http_cos_add_header(r, "Retry-After",
                                    NGX_HTTP_COS_RETRY_SECONDS))
    {
        return NGX_ERROR;
    }

    if (!ngx_http_cos_header_has(r, "Accept", "text/html")) {

        if (ngx_http_cos_format(r->pool, &page, "%V\n", message) != NGX_OK) {
            return NGX_ERROR;
        }

        return ngx_http_cos_send_text(ctx, NGX_HTTP_COS_ERROR, "text/plain",
                                      &page);
    }

    /* the page that was asked for appears by itself once it can */

    if (unavailable && r->method == NGX_HTTP_GET
        && !ngx_http_cos_add_header(r, "Refresh", NGX_HTTP_COS_RETRY_SECONDS))
    {
        return NGX_ERROR;
    }

    heading = ngx_http_cos_headings;

    while (heading->status && heading->status != status) {
        heading++;
    }

    code.data = digits;
    code.len = ngx_sprintf(digits, "%ui", status) - digits;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (ngx_http_cos_escape(r->pool, &ctx->reply.link, &link) != NGX_OK
        || ngx_http_cos_escape(r->pool, &ctx->reply.link_text, &link_text)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (link.len == 0 || link_text.len == 0) {
        link.len = 0;
        ngx_str_set(&link_text, "Go to the Workshop");
    }

    if (ngx_http_cos_escape(r->pool, message, &escaped) != NGX_OK
        || ngx_http_cos_format(r->pool, &page, ngx_http_cos_error_page,
                               &heading->text, &code, &heading->text, &escaped,
                               &lcf->base, &link, &link_text)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    return ngx_http_cos_send_text(ctx, NGX_HTTP_COS_ERROR, "text/html", &page);
}


ngx_int_t
ngx_http_cos_send_text(ngx_http_cos_ctx_t *ctx, ngx_http_cos_page_e page,
                       const char *type, ngx_str_t *text)
{
    ngx_str_t           content_type = { ngx_strlen(type), (u_char *) type };
    ngx_http_request_t *r;
    ngx_http_complex_value_t body;

    r = ctx->request;

    if (ngx_http_cos_add_policy(ctx, page) != NGX_OK) {
        return NGX_ERROR;
    }

    r->headers_out.content_type = content_type;
    r->headers_out.content_type_len = content_type.len;
    r->headers_out.content_length_n = (off_t) text->len;

    ngx_str_set(&r->headers_out.charset, "utf-8");

    if (ngx_http_cos_keep(ctx) != NGX_OK) {
        return NGX_ERROR;
    }

    r->disable_not_modified = (r->headers_out.etag == NULL);

    ngx_memzero(&body, sizeof(ngx_http_complex_value_t));
    body.value = *text;

    return ngx_http_send_response(r, r->headers_out.status, &content_type,
                                  &body);
}


ngx_int_t
ngx_http_cos_format(ngx_pool_t *pool, ngx_str_t *result, const char *template,
                    ...)
{
    size_t      size;
    va_list     args;
    const char *p;

    size = ngx_strlen(template);

    va_start(args, template);

    for (p = template; (p = ngx_strstr(p, "%V")) != NULL; p++) {
        size += va_arg(args, ngx_str_t *)->len;
    }

    va_end(args);

    result->data = ngx_pnalloc(pool, size);
    if (result->data == NULL) {
        return NGX_ERROR;
    }

    va_start(args, template);
    result->len =
        ngx_vsnprintf(result->data, size, template, args) - result->data;
    va_end(args);

    return NGX_OK;
}


ngx_int_t
ngx_http_cos_escape(ngx_pool_t *pool, ngx_str_t *src, ngx_str_t *dst)
{
    dst->len = src->len + ngx_escape_html(NULL, src->data, src->len);

    dst->data = ngx_pnalloc(pool, dst->len);
    if (dst->data == NULL) {
        return NGX_ERROR;
    }

    ngx_escape_html(dst->data, src->data, src->len);

    return NGX_OK;
}
