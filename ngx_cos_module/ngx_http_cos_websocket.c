/*
 * A WebSocket after its handshake: frames from the client become pieces on the
 * channel, and the other way round.
 *
 * An idle socket owns no buffer.  Input is read into one that all sockets share
 * and is kept only while it cannot be passed on.  Output is queued until the
 * end of the loop's turn.  The read event's timer is the heartbeat, and once
 * our Close is queued, the deadline for the client's; the write event's timer
 * is send_timeout.
 */

#include "ngx_http_cos.h"
#include "ngx_cos_ws.h"


/* for the client to answer our Close, and for an exiting worker to send it */
#define NGX_HTTP_COS_CLOSE_TIMEOUT 2000

/* more than credit can cause: a client that sends pings and reads no pongs */
#define NGX_HTTP_COS_UNSENT_MAX ((size_t) 2 * CHANNEL_WINDOW)


struct ngx_http_cos_websocket_s {
    ngx_http_request_t *request;
    ngx_cos_channel_t  *channel;

    ngx_cos_ws_parser_t parser;
    ngx_cos_buffer_t    in;
    ngx_cos_buffer_t    out;

    unsigned continuing:1;  /* a message to the client is unfinished */
    unsigned unanswered:1;  /* no sign of life since our ping */
    unsigned paused:1;      /* input is left unread */
    unsigned closing:1;     /* our Close is queued */
    unsigned input_ended:1; /* by a Close, or by an error */
    unsigned failed:1;      /* by an error, so more may come */
    unsigned exiting:1;     /* the worker's deadline is set */
};


static void      ngx_http_cos_ws_read_event(ngx_event_t *rev);
static void      ngx_http_cos_ws_read_handler(ngx_http_request_t *r);
static ngx_int_t ngx_http_cos_ws_timer(ngx_http_cos_websocket_t *ws);
static ngx_int_t ngx_http_cos_ws_read(ngx_http_cos_websocket_t *ws);
static u_char *ngx_http_cos_ws_parse(ngx_http_cos_websocket_t *ws, u_char *pos,
                                     u_char *last);
static ngx_uint_t ngx_http_cos_ws_must_pause(ngx_http_cos_websocket_t *ws);
static void       ngx_http_cos_ws_resume(ngx_cos_channel_t *ch);
static void ngx_http_cos_ws_on_piece(ngx_cos_channel_t *ch, ngx_str_t *piece,
                                     ngx_uint_t last);
static void ngx_http_cos_ws_on_closed(ngx_cos_channel_t *ch, ngx_uint_t code,
                                      ngx_str_t *reason);
static void ngx_http_cos_ws_close(ngx_http_cos_websocket_t *ws, ngx_uint_t code,
                                  const u_char *reason, size_t len);
static void ngx_http_cos_ws_send(ngx_http_cos_websocket_t *ws,
                                 unsigned fin_opcode, const u_char *payload,
                                 size_t len);
static void ngx_http_cos_ws_write_handler(ngx_http_request_t *r);
static ngx_int_t ngx_http_cos_ws_write(ngx_http_cos_websocket_t *ws);
static void      ngx_http_cos_ws_finalize(ngx_http_cos_websocket_t *ws,
                                          ngx_int_t                 rc);
static void      ngx_http_cos_ws_cleanup(void *data);


static const ngx_cos_channel_handlers_t ngx_http_cos_ws_handlers = {
    ngx_http_cos_ws_resume,
    NULL,
    ngx_http_cos_ws_on_piece,
    ngx_http_cos_ws_on_closed,
};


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

        ngx_http_cos_ws_close(ws, CLOSE_GOING_AWAY, leaving.data, leaving.len);

        rev->timedout = 0;
        ngx_add_timer(rev, NGX_HTTP_COS_CLOSE_TIMEOUT);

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


/* Reads once, so that a busy client takes turns with the others. */

static ngx_int_t
ngx_http_cos_ws_read(ngx_http_cos_websocket_t *ws)
{
    u_char           *pos;
    ssize_t           n;
    ngx_connection_t *c;

    static u_char shared[CHANNEL_PIECE_MAX];

    c = ws->request->connection;

    if (ws->in.start) {
        ws->in.pos = ngx_http_cos_ws_parse(ws, ws->in.pos, ws->in.last);

        if (ws->in.pos == ws->in.last) {
            ngx_cos_buffer_free(&ws->in);
        }
    }

    if (c->read->ready && !ws->in.failed && !ngx_http_cos_ws_must_pause(ws)) {
        n = c->recv(c, shared, sizeof(shared));

        if (n == 0 || n == NGX_ERROR) {
            return NGX_ERROR;
        }

        if (n > 0) {
            ws->unanswered = 0;

            pos = ngx_http_cos_ws_parse(ws, shared, shared + n);
            ngx_cos_buffer_append(&ws->in, pos, shared + n - pos);
        }
    }

    if (ws->in.failed) {
        return NGX_ERROR;
    }

    ws->paused = ngx_http_cos_ws_must_pause(ws);

    if (c->read->ready && !ws->paused) {
        ngx_post_event(c->read, &ngx_posted_next_events);
        return NGX_AGAIN;
    }

    return (ngx_handle_read_event(c->read, 0) == NGX_OK) ? NGX_AGAIN
                                                         : NGX_ERROR;
}


/* Returns where it stopped, which is "last" unless it must pause. */

static u_char *
ngx_http_cos_ws_parse(ngx_http_cos_websocket_t *ws, u_char *pos, u_char *last)
{
    ngx_connection_t  *c;
    ngx_cos_ws_event_e rc;
    ngx_cos_ws_event_t ev;

    c = ws->request->connection;

    while (pos < last && !ngx_http_cos_ws_must_pause(ws)) {

        rc =
            ngx_cos_ws_parse(&ws->parser, &pos,
                             pos + ngx_min(last - pos, CHANNEL_PIECE_MAX), &ev);

        switch (rc) {

        case NGX_COS_WS_PART:
        case NGX_COS_WS_MESSAGE:
            if (!ws->closing) {
                ngx_cos_channel_send(ws->channel, ev.data, ev.len,
                                     rc == NGX_COS_WS_MESSAGE);
            }

            break;

        case NGX_COS_WS_PING:
            ngx_http_cos_ws_send(ws, NGX_COS_WS_FIN | NGX_COS_WS_OP_PONG,
                                 ev.data, ev.len);
            break;

        case NGX_COS_WS_ERROR:
            ngx_log_error(NGX_LOG_INFO, c->log, 0,
                          "client's WebSocket is closed with %ud: %*s", ev.code,
                          ev.len, ev.data);
            ws->failed = 1;

            /* fall through */

        case NGX_COS_WS_CLOSE:
            ws->input_ended = 1;

            ngx_http_cos_ws_close(ws, ev.code, ev.data, ev.len);
            ngx_post_event(c->write, &ngx_posted_events);

            return last;

        default:
            break;
        }
    }

    return pos;
}


static ngx_uint_t
ngx_http_cos_ws_must_pause(ngx_http_cos_websocket_t *ws)
{
    if (ws->closing) {
        return ws->input_ended;
    }

    return ws->channel->credit <= 0
           || ngx_cos_buffer_size(&ws->out) > NGX_HTTP_COS_UNSENT_MAX;
}


static void
ngx_http_cos_ws_resume(ngx_cos_channel_t *ch)
{
    ngx_http_cos_websocket_t *ws = ch->data;

    if (ws->paused && !ngx_http_cos_ws_must_pause(ws)) {
        ws->paused = 0;
        ws->unanswered = 0;

        ngx_post_event(ws->request->connection->read, &ngx_posted_next_events);
    }
}


static void
ngx_http_cos_ws_on_piece(ngx_cos_channel_t *ch, ngx_str_t *piece,
                         ngx_uint_t last)
{
    ngx_http_cos_websocket_t *ws = ch->data;

    unsigned opcode;

    opcode = ws->continuing ? NGX_COS_WS_OP_CONTINUATION : NGX_COS_WS_OP_TEXT;
    ws->continuing = !last;

    ngx_http_cos_ws_send(ws, last ? NGX_COS_WS_FIN | opcode : opcode,
                         piece->data, piece->len);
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


/* Ends the channel and queues our Close, which has no code if "code" is 0. */

static void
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

    rev = ws->request->connection->read;

    if (rev->timer_set) {
        ngx_del_timer(rev);
    }

    ngx_http_cos_ws_resume(ws->channel);
}


static void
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


static void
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

    /* unlike c->send(), this copes with a queue that moves between TLS writes
     */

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


static void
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

    ngx_cos_channel_close(ws->channel, CLOSE_LOST);
    ngx_cos_buffer_free(&ws->in);
    ngx_cos_buffer_free(&ws->out);

    ws->request->read_event_handler = ngx_http_block_reading;
    c->idle = 0;
}
