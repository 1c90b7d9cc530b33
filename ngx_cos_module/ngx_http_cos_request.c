/* What is decided about a request before cosd hears of it. */

#include "ngx_http_cos.h"


static ngx_int_t ngx_http_cos_redirect_to_mount(ngx_http_request_t *r);


ngx_int_t
ngx_http_cos_handler(ngx_http_request_t *r)
{
    ngx_int_t                rc;
    ngx_str_t               *base;
    ngx_http_cos_ctx_t      *ctx;
    ngx_http_cos_loc_conf_t *lcf;

    /* a page included in another would lose the headers that confine it */

    if (r != r->main) {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "\"cos_pass\" does not serve subrequests");
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ctx = ngx_pcalloc(r->pool, sizeof(ngx_http_cos_ctx_t));
    if (ctx == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ctx->request = r;

    ngx_http_set_ctx(r, ctx, ngx_http_cos_module);

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);
    base = &lcf->mount;

    /* "/cos" also matches "/cosmos", and "rewrite" can lead anywhere */

    if (r->uri.len < base->len
        || ngx_memcmp(r->uri.data, base->data, base->len) != 0
        || (r->uri.len > base->len && r->uri.data[base->len] != '/'))
    {
        return ngx_http_cos_refuse(ctx, NGX_HTTP_NOT_FOUND,
                                   "There is nothing at this address.");
    }

    ctx->path.data = r->uri.data + base->len;
    ctx->path.len = r->uri.len - base->len;

    if (ctx->path.len == 0) {
        return ngx_http_cos_redirect_to_mount(r);
    }

    ngx_http_cos_route_app(ctx);

    rc = ngx_http_cos_set_origin(ctx);

    if (rc == NGX_DECLINED) {
        return ngx_http_cos_refuse(ctx, NGX_HTTP_BAD_REQUEST,
                                   "The Host header is not a host and port.");
    }

    if (rc != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    rc = ngx_http_cos_send_asset(ctx);
    if (rc != NGX_DECLINED) {
        return rc;
    }

    /* a shell for no gadget, which "cosctl doctor" gets with no sign-in */

    if (ngx_http_cos_is_check(r) && ngx_cos_str_is(&ctx->path, "/g/check")) {
        return ngx_http_cos_add_reply_headers(ctx) == NGX_OK
                   ? ngx_http_cos_send_shell(ctx)
                   : NGX_ERROR;
    }

    rc = ngx_http_cos_check_handshake(ctx);
    if (rc != NGX_DECLINED) {
        return rc;
    }

    if ((ctx->websocket_key || !(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD)))
        && ngx_http_cos_check_origin(ctx) != NGX_OK)
    {
        return ngx_http_cos_refuse(
            ctx, NGX_HTTP_FORBIDDEN,
            "Requests from other origins are refused. If this is the server's "
            "own address, its operator has to set cos_public_url.");
    }

    rc = ngx_http_cos_answer_preflight(ctx);
    if (rc != NGX_DECLINED) {
        return rc;
    }

    rc = ngx_http_read_client_request_body(r, ngx_http_cos_exchange);

    return (rc >= NGX_HTTP_SPECIAL_RESPONSE) ? rc : NGX_DONE;
}


/* The Workshop's URLs are relative, so it needs the trailing slash. */

static ngx_int_t
ngx_http_cos_redirect_to_mount(ngx_http_request_t *r)
{
    ngx_str_t                location, origin = ngx_string("");
    ngx_http_cos_loc_conf_t *lcf;

    static ngx_str_t name = ngx_string("Location");

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (lcf->public_url && lcf->public_url->origin.len) {
        origin = lcf->public_url->origin;
    }

    if (ngx_http_cos_format(r->pool, &location,
                            r->args.len ? "%V%V/?%V" : "%V%V/", &origin,
                            &lcf->base, &r->args)
        != NGX_OK)
    {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ngx_http_clear_location(r);

    r->headers_out.location = ngx_http_cos_push_header(r, &name, &location);
    if (r->headers_out.location == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    return NGX_HTTP_MOVED_PERMANENTLY;
}
