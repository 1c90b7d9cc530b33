/*
 * An HTTP response from cosd.  Its body passes through one buffer, and credit
 * goes back only as the client takes it, so a slow download costs one window.
 */

#include "ngx_http_cos.h"


#define NGX_HTTP_COS_SEND_SIZE ((size_t) 32 * 1024)


static ngx_int_t ngx_http_cos_send_header(ngx_http_cos_ctx_t *ctx);
static ngx_int_t ngx_http_cos_add_tail(ngx_http_cos_ctx_t *ctx);
static ngx_int_t ngx_http_cos_stream(ngx_http_cos_ctx_t *ctx);
static ngx_int_t ngx_http_cos_wait_for_client(ngx_http_request_t *r);


ngx_int_t
ngx_http_cos_respond(ngx_http_cos_ctx_t *ctx)
{
    ngx_int_t             rc;
    ngx_http_request_t   *r;
    ngx_http_cos_reply_t *reply;

    r = ctx->request;
    reply = &ctx->reply;

    if (!r->header_sent) {

        if (ngx_http_cos_add_reply_headers(ctx) != NGX_OK) {
            return NGX_ERROR;
        }

        if (reply->page == NGX_HTTP_COS_SHELL) {
            return ngx_http_cos_send_shell(ctx);
        }

        if (reply->page == NGX_HTTP_COS_ERROR) {
            return ngx_http_cos_send_error(ctx, reply->status, &reply->message);
        }

        rc = ngx_http_cos_send_header(ctx);

        if (rc == NGX_ERROR || rc > NGX_OK || r->header_only) {
            return rc;
        }
    }

    if (ngx_http_cos_add_tail(ctx) != NGX_OK) {
        return NGX_ERROR;
    }

    if (reply->content_length >= 0
        && (ctx->received > reply->content_length
            || (ctx->close_code && ctx->received < reply->content_length)))
    {
        ngx_log_error(NGX_LOG_ERR, r->connection->log, 0,
                      "cosd sent a body that is not of its stated length");
        return NGX_ERROR;
    }

    return ngx_http_cos_stream(ctx);
}


static ngx_int_t
ngx_http_cos_send_header(ngx_http_cos_ctx_t *ctx)
{
    ngx_http_request_t *r;

    r = ctx->request;

    if (ngx_http_cos_add_policy(ctx, ctx->reply.page) != NGX_OK) {
        return NGX_ERROR;
    }

    if (ctx->reply.page == NGX_HTTP_COS_WORKSHOP
        && ngx_http_cos_make_lookout(ctx, &ctx->tail) != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (ctx->reply.content_length >= 0) {
        ctx->reply.content_length += (off_t) ctx->tail.len;
    }

    r->headers_out.status = ctx->reply.status;
    r->headers_out.content_length_n = ctx->reply.content_length;
    r->disable_not_modified = (r->headers_out.etag == NULL);

    /* most bodies are here already; HEAD and 304 may simply have none */

    if (ctx->reply.content_length < 0 && ctx->close_code
        && (ctx->received
            || (r->method != NGX_HTTP_HEAD
                && ctx->reply.status != NGX_HTTP_NOT_MODIFIED)))
    {
        r->headers_out.content_length_n = ctx->received + (off_t) ctx->tail.len;
    }

    if (ngx_http_cos_keep(ctx) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_http_send_header(r);
}


static ngx_int_t
ngx_http_cos_add_tail(ngx_http_cos_ctx_t *ctx)
{
    if (ctx->close_code && ctx->tail.len) {
        ngx_cos_buffer_append(&ctx->pending, ctx->tail.data, ctx->tail.len);

        ctx->received += (off_t) ctx->tail.len;
        ctx->tail.len = 0;
    }

    return ctx->pending.failed ? NGX_ERROR : NGX_OK;
}


static ngx_int_t
ngx_http_cos_stream(ngx_http_cos_ctx_t *ctx)
{
    size_t              n;
    ngx_int_t           rc;
    ngx_buf_t          *b;
    ngx_uint_t          last;
    ngx_chain_t         out;
    ngx_cos_buffer_t   *pending;
    ngx_http_request_t *r;

    r = ctx->request;
    pending = &ctx->pending;

    if (ctx->sending == NULL) {
        ctx->sending = ngx_create_temp_buf(r->pool, NGX_HTTP_COS_SEND_SIZE);
        if (ctx->sending == NULL) {
            return NGX_ERROR;
        }

        ctx->sending->recycled = 1;

        /* a body that is slow to start does not hold the header back */

        rc = (ctx->received || ctx->close_code)
                 ? NGX_OK
                 : ngx_http_send_special(r, NGX_HTTP_FLUSH);

    } else {
        rc = ngx_http_output_filter(r, NULL);
    }

    b = ctx->sending;

    out.buf = b;
    out.next = NULL;

    while (rc != NGX_ERROR && b->pos == b->last
           && pending->pos != pending->last) {
        n = ngx_min(ngx_cos_buffer_size(pending), NGX_HTTP_COS_SEND_SIZE);

        b->pos = b->start;
        b->last = ngx_cpymem(b->start, pending->pos, n);
        pending->pos += n;

        /* the chunked filter clears last_buf, so it cannot be read back */

        last = (ctx->close_code && pending->pos == pending->last);

        b->flush = 1;
        b->last_buf = last;

        rc = ngx_http_output_filter(r, &out);

        if (last) {
            return rc;
        }
    }

    if (rc == NGX_ERROR) {
        return NGX_ERROR;
    }

    if (pending->pos == pending->last) {

        if (ctx->close_code) {
            return ngx_http_send_special(r, NGX_HTTP_LAST);
        }

        ngx_cos_channel_consumed(&ctx->channel);
    }

    return ngx_http_cos_wait_for_client(r);
}


static ngx_int_t
ngx_http_cos_wait_for_client(ngx_http_request_t *r)
{
    ngx_event_t              *wev;
    ngx_http_core_loc_conf_t *clcf;

    wev = r->connection->write;
    clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    if (ngx_handle_write_event(wev, clcf->send_lowat) != NGX_OK) {
        return NGX_ERROR;
    }

    /* while "limit_rate" delays the response, the timer is its own */

    if (wev->delayed) {
        return NGX_DONE;
    }

    if (wev->active && !wev->ready) {
        ngx_add_timer(wev, clcf->send_timeout);

    } else if (wev->timer_set) {
        ngx_del_timer(wev);
    }

    return NGX_DONE;
}
