/* A WebSocket's life: the takeover, the heartbeat, and the end. */

#include "ngx_http_cos_websocket.h"


static void      ngx_http_cos_ws_read_event(ngx_event_t *rev);
static void      ngx_http_cos_ws_read_handler(ngx_http_request_t *r);
static ngx_int_t ngx_http_cos_ws_timer(ngx_http_cos_websocket_t *ws);
static void ngx_http_cos_ws_on_closed(ngx_cos_channel_t *ch, ngx_uint_t code,
                                      ngx_str_t *reason);
static void ngx_http_cos_ws_cleanup(void *data);


static const ngx_cos_channel_handlers_t ngx_http_cos_ws_handlers = {
    ngx_http_cos_ws_resume,
    NULL,
    ngx_http_cos_ws_on_piece,
    ngx_http_cos_ws_on_closed,
};


/* cosd applies the limit, since only it sees a resumable session's messages */

void
ngx_http_cos_websocket_describe(ngx_http_cos_ctx_t *ctx)
{
    u_char                   digits[NGX_SIZE_T_LEN];
    ngx_str_t                size;
    ngx_http_cos_loc_conf_t *lcf;

    lcf = ngx_http_get_module_loc_conf(ctx->request, ngx_http_cos_module);

    if (lcf->max_message_size) {
        size.data = digits;
        size.len = ngx_sprintf(digits, "%uz", lcf->max_message_size) - digits;

        ngx_cos_field_put(&ctx->fields, "max-message", &size);
    }
}


ngx_int_t
ngx_http_cos_websocket_start(ngx_http_cos_ctx_t *ctx)
{
    ngx_connection_t         *c;
    ngx_http_request_t       *r;
    ngx_http_cleanup_t       *cln;
    ngx_http_cos_loc_conf_t  *lcf;
    ngx_http_cos_websocket_t *ws;
    ngx_http_core_loc_conf_t *clcf;

    r = ctx->request;
    c = r->connection;

    clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);
    lcf = ngx_http_get_module_loc_conf(r, ngx_http_cos_module);

    if (clcf->tcp_nodelay && ngx_tcp_nodelay(c) != NGX_OK) {
        return NGX_ERROR;
    }

    cln = ngx_http_cleanup_add(r, sizeof(ngx_http_cos_websocket_t));
    if (cln == NULL) {
        return NGX_ERROR;
    }

    ws = cln->data;
    ngx_memzero(ws, sizeof(ngx_http_cos_websocket_t));

    cln->handler = ngx_http_cos_ws_cleanup;

    ws->request = r;
    ws->channel = &ctx->channel;
    ws->parser.max_message = ctx->reply.max_message;

    ctx->websocket = ws;
    ctx->channel.handlers = &ngx_http_cos_ws_handlers;
    ctx->channel.data = ws;

    /* frames that came with the handshake */

    ngx_cos_buffer_append(&ws->in, r->header_in->pos,
                          r->header_in->last - r->header_in->pos);
    r->header_in->pos = r->header_in->last;

    r->read_event_handler = ngx_http_cos_ws_read_handler;
    r->write_event_handler = ngx_http_cos_ws_write_handler;

    c->log->action = "serving a WebSocket";

    /* an exiting worker calls the read handlers of idle connections */

    c->idle = 1;
    c->read->handler = ngx_http_cos_ws_read_event;

    ngx_add_timer(c->read, lcf->ping_interval);

    ngx_post_event(c->read, &ngx_posted_next_events);
    ngx_post_event(c->write, &ngx_posted_events);

    return NGX_OK;
}


/*
 * Stands before nginx's own handler, which both events had, and which would
 * drop an idle connection without a Close.  With c->error too the cause is
 * worker_shutdown_timeout, and then it may.
 */

static void
ngx_http_cos_ws_read_event(ngx_event_t *rev)
{
    ngx_connection_t *c;

    c = rev->data;

    if (!c->error) {
        c->close = 0;
    }

    c->write->handler(rev);
}


static void
ngx_http_cos_ws_read_handler(ngx_http_request_t *r)
{
    ngx_int_t                 rc;
    ngx_event_t              *rev;
    ngx_http_cos_ctx_t       *ctx;
    ngx_http_cos_websocket_t *ws;

    static ngx_str_t leaving = ngx_string("nginx is reloading or stopping");

    ctx = ngx_http_get_module_ctx(r, ngx_http_cos_module);
    ws = ctx->websocket;
    rev = r->connection->read;

    if (ngx_exiting && !ws->exiting) {
        ws->exiting = 1;

        /* on the link, 1001 is a client that left, and will not resume */

        ngx_cos_channel_close(ws->channel, CLOSE_LOST);
        ngx_http_cos_ws_close(ws, CLOSE_GOING_AWAY, leaving.data, leaving.len);

        rev->timedout = 0;
        ngx_add_timer(rev, NGX_HTTP_COS_CLOSE_TIMEOUT);
        ngx_post_event(rev, &ngx_posted_next_events);

        /* before nginx 1.23.3 nothing runs the events that are posted here */

        ngx_http_cos_ws_write_handler(r);
        return;
    }

    rc = rev->timedout ? ngx_http_cos_ws_timer(ws) : ngx_http_cos_ws_read(ws);

    if (rc != NGX_AGAIN) {
        ngx_http_cos_ws_finalize(ws, rc);
    }
}


static ngx_int_t
ngx_http_cos_ws_timer(ngx_http_cos_websocket_t *ws)
{
    ngx_connection_t        *c;
    ngx_http_cos_loc_conf_t *lcf;

    c = ws->request->connection;
    c->read->timedout = 0;

    if (ws->closing) {
        return ws->exiting ? NGX_ERROR : NGX_OK;
    }

    /* a pong cannot come while we do not read, or while our ping is stuck */

    if (ws->unanswered && !ws->paused && !c->write->timer_set) {
        ngx_log_error(NGX_LOG_INFO, c->log, NGX_ETIMEDOUT,
                      "client did not answer a ping");
        c->timedout = 1;
        return NGX_ERROR;
    }

    ws->unanswered = 1;

    ngx_http_cos_ws_send(ws, NGX_COS_WS_FIN | NGX_COS_WS_OP_PING, NULL, 0);

    lcf = ngx_http_get_module_loc_conf(ws->request, ngx_http_cos_module);
    ngx_add_timer(c->read, lcf->ping_interval);

    return NGX_AGAIN;
}


static void
ngx_http_cos_ws_on_closed(ngx_cos_channel_t *ch, ngx_uint_t code,
                          ngx_str_t *reason)
{
    if (!ngx_cos_ws_valid_code(code)) {
        code = (code == CLOSE_LOST) ? CLOSE_RESTART : CLOSE_FAILED;
    }

    ngx_http_cos_ws_close(ch->data, code, reason->data, reason->len);
}


void
ngx_http_cos_ws_close(ngx_http_cos_websocket_t *ws, ngx_uint_t code,
                      const u_char *reason, size_t len)
{
    u_char       payload[NGX_COS_WS_CONTROL_MAX];
    ngx_event_t *rev;

    if (ws->closing) {
        return;
    }

    ngx_cos_channel_close(ws->channel, code ? code : CLOSE_NORMAL);

    len = ngx_cos_ws_fit_reason(reason, len);

    payload[0] = (u_char) (code >> 8);
    payload[1] = (u_char) code;
    ngx_memcpy(payload + 2, reason, len);

    ngx_http_cos_ws_send(ws, NGX_COS_WS_FIN | NGX_COS_WS_OP_CLOSE, payload,
                         code ? 2 + len : 0);

    ws->closing = 1;
    ws->close_code = code ? code : NGX_HTTP_COS_NO_CODE;
    ws->close_reason.data = ngx_pnalloc(ws->request->pool, len);

    if (ws->close_reason.data) {
        ws->close_reason.len = len;
        ngx_memcpy(ws->close_reason.data, payload + 2, len);
    }

    rev = ws->request->connection->read;

    if (rev->timer_set) {
        ngx_del_timer(rev);
    }

    ngx_http_cos_ws_resume(ws->channel);
}


void
ngx_http_cos_ws_finalize(ngx_http_cos_websocket_t *ws, ngx_int_t rc)
{
    ngx_connection_t   *c;
    ngx_http_request_t *r;

    r = ws->request;
    c = r->connection;

    ngx_http_cos_ws_cleanup(ws);

    /* input after we close would reset the connection, and our Close with it */

    r->lingering_close = (ws->failed || !ws->input_ended) && !ngx_exiting;
    c->read->ready = c->read->ready && r->lingering_close;

    if (rc == NGX_ERROR) {
        c->error = 1;
    }

    ngx_http_finalize_request(r, rc);
}


static void
ngx_http_cos_ws_cleanup(void *data)
{
    ngx_http_cos_websocket_t *ws = data;

    ngx_connection_t *c;

    c = ws->request->connection;

    if (!ws->closing) {
        ws->close_code = CLOSE_LOST;
    }

    ngx_cos_channel_close(ws->channel, CLOSE_LOST);
    ngx_cos_buffer_free(&ws->in);
    ngx_cos_buffer_free(&ws->out);

    ws->request->read_event_handler = ngx_http_block_reading;
    c->idle = 0;
}
