/* From the channel to the client. */

#include "ngx_http_cos_websocket.h"


static ngx_int_t ngx_http_cos_ws_write(ngx_http_cos_websocket_t *ws);


void
ngx_http_cos_ws_on_piece(ngx_cos_channel_t *ch, ngx_str_t *piece,
                         ngx_uint_t last)
{
    ngx_http_cos_websocket_t *ws = ch->data;

    unsigned opcode;

    opcode = ws->continuing ? NGX_COS_WS_OP_CONTINUATION : NGX_COS_WS_OP_TEXT;
    ws->continuing = !last;
    ws->sent += (last != 0);

    ngx_http_cos_ws_send(ws, last ? NGX_COS_WS_FIN | opcode : opcode,
                         piece->data, piece->len);
}


void
ngx_http_cos_ws_send(ngx_http_cos_websocket_t *ws, unsigned fin_opcode,
                     const u_char *payload, size_t len)
{
    u_char      *p;
    ngx_event_t *wev;

    if (ws->closing) {
        return;
    }

    p = ngx_cos_buffer_reserve(&ws->out, NGX_COS_WS_HEADER_MAX + len);

    if (p) {
        p = ngx_cos_ws_write_header(p, fin_opcode, len);
        ws->out.last = len ? ngx_cpymem(p, payload, len) : p;
    }

    wev = ws->request->connection->write;

    if (wev->ready || ws->out.failed) {
        ngx_post_event(wev, &ngx_posted_events);
    }
}


void
ngx_http_cos_ws_write_handler(ngx_http_request_t *r)
{
    off_t                     sent;
    ngx_int_t                 rc;
    ngx_connection_t         *c;
    ngx_http_cos_ctx_t       *ctx;
    ngx_http_cos_websocket_t *ws;
    ngx_http_core_loc_conf_t *clcf;

    ctx = ngx_http_get_module_ctx(r, ngx_http_cos_module);
    ws = ctx->websocket;
    c = r->connection;

    if (c->write->timedout) {
        c->timedout = 1;
        ngx_connection_error(c, NGX_ETIMEDOUT, "client timed out");
        ngx_http_cos_ws_finalize(ws, NGX_ERROR);
        return;
    }

    sent = c->sent;

    rc = ngx_http_cos_ws_write(ws);

    if (rc == NGX_ERROR || ngx_handle_write_event(c->write, 0) != NGX_OK) {
        ngx_http_cos_ws_finalize(ws, NGX_ERROR);
        return;
    }

    /* room in a socket that was full shows that the client is there */

    if (c->write->timer_set && (rc == NGX_OK || c->sent != sent)) {
        ngx_del_timer(c->write);
        ws->unanswered = 0;
    }

    if (rc == NGX_AGAIN) {
        if (!c->write->timer_set) {
            clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);
            ngx_add_timer(c->write, clcf->send_timeout);
        }

        return;
    }

    if (ws->input_ended) {
        ngx_http_cos_ws_finalize(ws, NGX_OK);
        return;
    }

    if (ws->closing && !c->read->timer_set) {
        ngx_add_timer(c->read, NGX_HTTP_COS_CLOSE_TIMEOUT);
    }

    ngx_cos_channel_consumed(ws->channel);
    ngx_http_cos_ws_resume(ws->channel);
}


/* NGX_OK once the kernel has everything. */

static ngx_int_t
ngx_http_cos_ws_write(ngx_http_cos_websocket_t *ws)
{
    ngx_buf_t           b;
    ngx_chain_t         out;
    ngx_connection_t   *c;
    ngx_http_request_t *r;

    r = ws->request;
    c = r->connection;

    /* the 101 itself may not have left yet */

    if (ws->out.failed
        || (r->out && ngx_http_output_filter(r, NULL) == NGX_ERROR)) {
        return NGX_ERROR;
    }

    if (r->out) {
        return NGX_AGAIN;
    }

    ngx_memzero(&b, sizeof(ngx_buf_t));

    b.pos = ws->out.pos;
    b.last = ws->out.last;
    b.memory = 1;
    b.flush = 1;

    out.buf = &b;
    out.next = NULL;

    /* unlike c->send(), this lets the queue move between TLS writes */

    if ((b.pos != b.last || c->buffered)
        && c->send_chain(c, b.pos != b.last ? &out : NULL, 0)
               == NGX_CHAIN_ERROR)
    {
        return NGX_ERROR;
    }

    ws->out.pos = b.pos;

    if (b.pos != b.last || c->buffered) {

        if (c->write->ready) {
            ngx_post_event(c->write, &ngx_posted_next_events);
        }

        return NGX_AGAIN;
    }

    ngx_cos_buffer_free(&ws->out);

#if (NGX_SSL)
    if (c->ssl) {
        ngx_ssl_free_buffer(c);
    }
#endif

    return NGX_OK;
}
