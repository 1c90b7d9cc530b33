/*
 * One request's channel: choosing a link, OPEN and the body, and the wait.
 *
 * The channel's handlers only take note and post ctx->event, so that whatever
 * one read of the link brought leaves for the client in one write.
 */

#include "ngx_http_cos_websocket.h"


#define NGX_HTTP_COS_HEADERS_TOO_LARGE 431


static ngx_int_t ngx_http_cos_describe(ngx_http_cos_ctx_t *ctx);
static void      ngx_http_cos_event_handler(ngx_event_t *ev);
static void      ngx_http_cos_write_handler(ngx_http_request_t *r);
static void      ngx_http_cos_continue(ngx_http_cos_ctx_t *ctx);
static ngx_int_t ngx_http_cos_step(ngx_http_cos_ctx_t *ctx);
static ngx_int_t ngx_http_cos_choose_link(ngx_http_cos_ctx_t *ctx);
static void      ngx_http_cos_rewind_body(ngx_http_cos_ctx_t *ctx);
static ngx_int_t ngx_http_cos_send_body(ngx_http_cos_ctx_t *ctx);
static void      ngx_http_cos_on_writable(ngx_cos_channel_t *ch);
static void ngx_http_cos_on_reply(ngx_cos_channel_t *ch, ngx_str_t *fields);
static ngx_uint_t ngx_http_cos_goes_on(ngx_http_cos_ctx_t *ctx,
                                       ngx_str_t           fields);
static void       ngx_http_cos_on_piece(ngx_cos_channel_t *ch, ngx_str_t *piece,
                                        ngx_uint_t last);
static void       ngx_http_cos_on_closed(ngx_cos_channel_t *ch, ngx_uint_t code,
                                         ngx_str_t *reason);
static void       ngx_http_cos_upgrade(ngx_http_cos_ctx_t *ctx);
static ngx_int_t  ngx_http_cos_fail(ngx_http_cos_ctx_t *ctx, ngx_uint_t status,
                                    const char *message);
static void       ngx_http_cos_finalize(ngx_http_cos_ctx_t *ctx, ngx_int_t rc);
static void       ngx_http_cos_stop_waiting(ngx_http_cos_ctx_t *ctx);
static void       ngx_http_cos_cleanup(void *data);


static const ngx_cos_channel_handlers_t ngx_http_cos_handlers = {
    ngx_http_cos_on_writable,
    ngx_http_cos_on_reply,
    ngx_http_cos_on_piece,
    ngx_http_cos_on_closed,
};


void
ngx_http_cos_exchange(ngx_http_request_t *r)
{
    ngx_http_cleanup_t *cln;
    ngx_http_cos_ctx_t *ctx;

    ctx = ngx_http_get_module_ctx(r, ngx_http_cos_module);

    cln = ngx_http_cleanup_add(r, 0);
    if (cln == NULL) {
        ngx_http_finalize_request(r, NGX_HTTP_INTERNAL_SERVER_ERROR);
        return;
    }

    cln->handler = ngx_http_cos_cleanup;
    cln->data = ctx;

    ctx->channel.handlers = &ngx_http_cos_handlers;
    ctx->channel.data = ctx;

    ctx->event.handler = ngx_http_cos_event_handler;
    ctx->event.data = ctx;
    ctx->event.log = r->connection->log;

    ngx_http_cos_rewind_body(ctx);

    if (ngx_http_cos_describe(ctx) != NGX_OK) {
        ngx_http_cos_finalize(ctx, NGX_HTTP_INTERNAL_SERVER_ERROR);
        return;
    }

    if (ngx_cos_buffer_size(&ctx->fields) > LINK_FRAME_MAX) {
        ngx_http_cos_finalize(
            ctx, ngx_http_cos_refuse(ctx, NGX_HTTP_COS_HEADERS_TOO_LARGE,
                                     "The request's headers are over 64 KiB."));
        return;
    }

    r->read_event_handler = ngx_http_test_reading;
    r->write_event_handler = ngx_http_cos_write_handler;

    ngx_http_cos_continue(ctx);
}


static ngx_int_t
ngx_http_cos_describe(ngx_http_cos_ctx_t *ctx)
{
    ngx_str_t                identity, groups;
    ngx_uint_t               i;
    ngx_list_part_t         *part;
    ngx_table_elt_t         *h;
    ngx_cos_buffer_t        *out;
    ngx_http_request_t      *r;
    ngx_http_cos_loc_conf_t *lcf;

    static ngx_str_t empty = ngx_string("");

    r = ctx->request;
    out = &ctx->fields;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    ngx_cos_field_put(out, "method", &r->method_name);
    ngx_cos_field_put(out, "path", &ctx->path);
    ngx_cos_field_put(out, "query", &r->args);
    ngx_cos_field_put(out, "base", &lcf->base);
    ngx_cos_field_put(out, "origin", &ctx->origin);
    ngx_cos_field_put(out, "address", &r->connection->addr_text);

    if (ctx->websocket_key) {
        ngx_cos_field_put(out, "upgrade", &empty);
        ngx_http_cos_websocket_describe(ctx);
    }

    if (ctx->app) {
        ngx_cos_field_put(out, "app", ctx->app);
    }

    if (ctx->body) {
        ngx_cos_field_put(out, "body", &empty);
    }

    if (lcf->identity) {
        if (ngx_http_complex_value(r, lcf->identity, &identity) != NGX_OK) {
            return NGX_ERROR;
        }

        ngx_cos_field_put(out, "identity", &identity);
    }

    if (lcf->groups) {
        if (ngx_http_complex_value(r, lcf->groups, &groups) != NGX_OK) {
            return NGX_ERROR;
        }

        ngx_cos_field_put(out, "groups", &groups);
    }

    if (ngx_http_cos_describe_sign_in(ctx) != NGX_OK) {
        return NGX_ERROR;
    }

    for (part = &r->headers_in.headers.part; part; part = part->next) {
        h = part->elts;

        for (i = 0; i < part->nelts; i++) {
            ngx_cos_field_put_header(out, &h[i]);
        }
    }

    return out->failed ? NGX_ERROR : NGX_OK;
}


static void
ngx_http_cos_event_handler(ngx_event_t *ev)
{
    ngx_connection_t   *c;
    ngx_http_cos_ctx_t *ctx;

    ctx = ev->data;
    c = ctx->request->connection;

    ngx_http_set_log_request(c->log, ctx->request);

    if (ev->timedout) {
        ngx_log_error(NGX_LOG_ERR, c->log, NGX_ETIMEDOUT, "cosd timed out");

        ngx_http_cos_finalize(
            ctx, ngx_http_cos_fail(
                     ctx, NGX_HTTP_GATEWAY_TIME_OUT,
                     "The gadget service (cosd) did not answer in time."));

    } else {
        ngx_http_cos_continue(ctx);
    }

    ngx_http_run_posted_requests(c);
}


static void
ngx_http_cos_write_handler(ngx_http_request_t *r)
{
    ngx_connection_t   *c;
    ngx_http_cos_ctx_t *ctx;

    c = r->connection;
    ctx = ngx_http_get_module_ctx(r, ngx_http_cos_module);

    if (c->write->timedout) {
        c->timedout = 1;
        ngx_connection_error(c, NGX_ETIMEDOUT, "client timed out");
        ngx_http_cos_finalize(ctx, NGX_HTTP_REQUEST_TIME_OUT);
        return;
    }

    if (r->header_sent) {
        ngx_http_cos_continue(ctx);

    } else if (ngx_handle_write_event(c->write, 0) != NGX_OK) {
        ngx_http_cos_finalize(ctx, NGX_ERROR);
    }
}


static void
ngx_http_cos_continue(ngx_http_cos_ctx_t *ctx)
{
    ngx_int_t                rc;
    ngx_http_cos_loc_conf_t *lcf;

    rc = ngx_http_cos_step(ctx);

    if (rc != NGX_DONE) {
        ngx_http_cos_finalize(ctx, rc);
        return;
    }

    /* while the client holds the body back, send_timeout is what counts */

    if (ngx_cos_buffer_size(&ctx->pending) == 0) {
        lcf = ngx_http_get_module_loc_conf(ctx->request, ngx_http_cos_module);
        ngx_add_timer(&ctx->event, lcf->read_timeout);

    } else if (ctx->event.timer_set) {
        ngx_del_timer(&ctx->event);
    }
}


static ngx_int_t
ngx_http_cos_step(ngx_http_cos_ctx_t *ctx)
{
    ngx_cos_channel_t *ch;

    static const char unavailable[] =
        "The gadget service (cosd) is not running or does not answer. "
        "Try again in a moment.";

    ch = &ctx->channel;

    if (ctx->bad_reply || ctx->pending.failed) {
        return ngx_http_cos_fail(
            ctx, NGX_HTTP_BAD_GATEWAY,
            "The gadget service (cosd) gave an answer that cannot be used.");
    }

    if (ch->link == NULL && !ch->replied
        && ngx_http_cos_choose_link(ctx) != NGX_OK) {
        return ngx_http_cos_fail(ctx, NGX_HTTP_SERVICE_UNAVAILABLE,
                                 unavailable);
    }

    if (ctx->close_code && ctx->close_code != CLOSE_NORMAL) {
        ngx_log_error(NGX_LOG_ERR, ctx->request->connection->log, 0,
                      "cosd broke off the response with code %ui",
                      ctx->close_code);

        return ngx_http_cos_fail(ctx, NGX_HTTP_BAD_GATEWAY,
                                 "The answer was broken off.");
    }

    if (!ctx->opened) {
        if (ngx_cos_channel_open(ch, &ctx->fields) != NGX_OK) {
            return NGX_DONE;
        }

        ctx->opened = 1;
    }

    if (ngx_http_cos_send_body(ctx) != NGX_OK) {
        return ngx_http_cos_fail(ctx, NGX_HTTP_INTERNAL_SERVER_ERROR,
                                 "The request's body was lost.");
    }

    return ch->replied ? ngx_http_cos_respond(ctx) : NGX_DONE;
}


static ngx_int_t
ngx_http_cos_choose_link(ngx_http_cos_ctx_t *ctx)
{
    ngx_cos_link_t         **links;
    ngx_http_request_t      *r;
    ngx_http_cos_loc_conf_t *lcf;

    r = ctx->request;

    /* what a cosd may have acted on is not given to another */

    if (ctx->opened
        && (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
            || r->headers_in.content_length_n > 0))
    {
        return NGX_DECLINED;
    }

    ctx->opened = 0;
    ctx->close_code = 0;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);
    links = lcf->links->elts;

    while (ctx->next_link < lcf->links->nelts) {
        if (ngx_cos_channel_attach(&ctx->channel, links[ctx->next_link++])
            == NGX_OK) {
            return NGX_OK;
        }
    }

    return NGX_DECLINED;
}


static void
ngx_http_cos_rewind_body(ngx_http_cos_ctx_t *ctx)
{
    ngx_http_request_t *r;

    r = ctx->request;

    if (r->request_body && r->headers_in.content_length_n > 0) {
        ctx->body = r->request_body->bufs;
        ctx->body_offset = 0;
    }
}


static ngx_int_t
ngx_http_cos_send_body(ngx_http_cos_ctx_t *ctx)
{
    off_t      rest;
    size_t     n;
    u_char    *piece;
    ngx_buf_t *b;

    static u_char from_file[CHANNEL_PIECE_MAX];

    while (ctx->body && ctx->channel.link && ctx->channel.credit > 0) {
        b = ctx->body->buf;
        rest = ngx_buf_size(b) - ctx->body_offset;
        n = (size_t) ngx_min(rest, CHANNEL_PIECE_MAX);

        piece = ngx_buf_in_memory(b) ? b->pos + ctx->body_offset : from_file;

        if (piece == from_file && n
            && ngx_read_file(b->file, piece, n, b->file_pos + ctx->body_offset)
                   != (ssize_t) n)
        {
            return NGX_ERROR;
        }

        /* the buffers stay as they are, for "mirror" and $request_body */

        ctx->body_offset += (off_t) n;

        if ((off_t) n == rest) {
            ctx->body = ctx->body->next;
            ctx->body_offset = 0;
        }

        ngx_cos_channel_send(&ctx->channel, piece, n, ctx->body == NULL);
    }

    return NGX_OK;
}


static void
ngx_http_cos_on_writable(ngx_cos_channel_t *ch)
{
    ngx_http_cos_ctx_t *ctx = ch->data;

    ngx_post_event(&ctx->event, &ngx_posted_events);
}


static void
ngx_http_cos_on_reply(ngx_cos_channel_t *ch, ngx_str_t *fields)
{
    ngx_http_cos_ctx_t *ctx = ch->data;

    if (ngx_http_cos_goes_on(ctx, *fields)) {
        ngx_cos_channel_close(ch, CLOSE_NORMAL);

        ch->replied = 0;
        ctx->opened = 0;
        ngx_http_cos_rewind_body(ctx);

        ngx_post_event(&ctx->event, &ngx_posted_events);
        return;
    }

    ngx_cos_buffer_free(&ctx->fields);

    if (ngx_http_cos_parse_reply(ctx, fields) != NGX_OK) {
        ctx->bad_reply = 1;

    } else if (ctx->reply.status == NGX_HTTP_SWITCHING_PROTOCOLS) {
        /* at once, because the next frame may be a message */
        ngx_http_cos_upgrade(ctx);
        return;
    }

    ngx_post_event(&ctx->event, &ngx_posted_events);
}


/* Whether cosd has declined the request, and there is another to ask. */

static ngx_uint_t
ngx_http_cos_goes_on(ngx_http_cos_ctx_t *ctx, ngx_str_t fields)
{
    ngx_str_t                name, value;
    ngx_http_cos_loc_conf_t *lcf;

    lcf = ngx_http_get_module_loc_conf(ctx->request, ngx_http_cos_module);

    while (ctx->next_link < lcf->links->nelts
           && ngx_cos_field_take(&fields, &name, &value) == NGX_OK)
    {
        if (ngx_cos_str_is(&name, "declined")) {
            return 1;
        }
    }

    return 0;
}


static void
ngx_http_cos_on_piece(ngx_cos_channel_t *ch, ngx_str_t *piece, ngx_uint_t last)
{
    ngx_http_cos_ctx_t *ctx = ch->data;

    ngx_cos_buffer_append(&ctx->pending, piece->data, piece->len);
    ctx->received += (off_t) piece->len;

    ngx_post_event(&ctx->event, &ngx_posted_events);
}


static void
ngx_http_cos_on_closed(ngx_cos_channel_t *ch, ngx_uint_t code,
                       ngx_str_t *reason)
{
    ngx_http_cos_ctx_t *ctx = ch->data;

    ctx->close_code = code ? code : CLOSE_LOST;

    ngx_post_event(&ctx->event, &ngx_posted_events);
}


static void
ngx_http_cos_upgrade(ngx_http_cos_ctx_t *ctx)
{
    ngx_connection_t *c;

    c = ctx->request->connection;

    ngx_http_cos_stop_waiting(ctx);

    if (ngx_http_cos_accept_handshake(ctx) != NGX_OK
        || ngx_http_cos_websocket_start(ctx) != NGX_OK)
    {
        ngx_http_cos_finalize(ctx, NGX_ERROR);
    }

    ngx_http_run_posted_requests(c);
}


/* Once the header is out, only a broken connection can tell of a failure. */

static ngx_int_t
ngx_http_cos_fail(ngx_http_cos_ctx_t *ctx, ngx_uint_t status,
                  const char *message)
{
    ngx_cos_channel_close(&ctx->channel, CLOSE_LOST);

    if (ctx->request->header_sent) {
        return NGX_ERROR;
    }

    return ngx_http_cos_refuse(ctx, status, message);
}


static void
ngx_http_cos_finalize(ngx_http_cos_ctx_t *ctx, ngx_int_t rc)
{
    ngx_http_request_t *r;

    r = ctx->request;

    /* the request may live on, until its client has read everything */

    ngx_cos_channel_close(&ctx->channel,
                          rc == NGX_OK ? CLOSE_NORMAL : CLOSE_LOST);
    ngx_http_cos_cleanup(ctx);

    ngx_http_finalize_request(r, rc);
}


static void
ngx_http_cos_stop_waiting(ngx_http_cos_ctx_t *ctx)
{
    if (ctx->event.timer_set) {
        ngx_del_timer(&ctx->event);
    }

    if (ctx->event.posted) {
        ngx_delete_posted_event(&ctx->event);
    }
}


static void
ngx_http_cos_cleanup(void *data)
{
    ngx_http_cos_ctx_t *ctx = data;

    ngx_http_cos_stop_waiting(ctx);
    ngx_cos_channel_close(&ctx->channel, CLOSE_LOST);
    ngx_cos_buffer_free(&ctx->fields);
    ngx_cos_buffer_free(&ctx->pending);
}
