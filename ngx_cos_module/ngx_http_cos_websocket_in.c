/* From the client to the channel. */

#include "ngx_http_cos_websocket.h"


/* more than credit can cause: a client that sends pings and reads no pongs */
#define NGX_HTTP_COS_UNSENT_MAX ((size_t) 2 * CHANNEL_WINDOW)


static u_char *ngx_http_cos_ws_parse(ngx_http_cos_websocket_t *ws, u_char *pos,
                                     u_char *last);
static ngx_uint_t ngx_http_cos_ws_must_pause(ngx_http_cos_websocket_t *ws);


/* Reads once, so that a busy client takes turns with the others. */

ngx_int_t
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
                ws->received += (rc == NGX_COS_WS_MESSAGE);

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


void
ngx_http_cos_ws_resume(ngx_cos_channel_t *ch)
{
    ngx_http_cos_websocket_t *ws = ch->data;

    if (ws->paused && !ngx_http_cos_ws_must_pause(ws)) {
        ws->paused = 0;
        ws->unanswered = 0;

        ngx_post_event(ws->request->connection->read, &ngx_posted_next_events);
    }
}
