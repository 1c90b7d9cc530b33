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

#ifndef NGX_HTTP_COS_WEBSOCKET_H_INCLUDED_
#define NGX_HTTP_COS_WEBSOCKET_H_INCLUDED_


#include "ngx_http_cos.h"
#include "ngx_cos_ws.h"


/* for the client to answer our Close, and for an exiting worker to send it */
#define NGX_HTTP_COS_CLOSE_TIMEOUT 2000

/* stands for a Close that has no code: RFC 6455, section 7.4.1 */
#define NGX_HTTP_COS_NO_CODE 1005


struct ngx_http_cos_websocket_s {
    ngx_http_request_t *request;
    ngx_cos_channel_t  *channel;

    ngx_cos_ws_parser_t parser;
    ngx_cos_buffer_t    in;
    ngx_cos_buffer_t    out;

    /* for the log */
    uint64_t   received;
    uint64_t   sent;
    ngx_uint_t close_code; /* of the first Close either way */
    ngx_str_t  close_reason;

    unsigned continuing:1;  /* a message to the client is unfinished */
    unsigned unanswered:1;  /* no sign of life since our ping */
    unsigned paused:1;      /* input is left unread */
    unsigned closing:1;     /* our Close is queued */
    unsigned input_ended:1; /* by a Close, or by an error */
    unsigned failed:1;      /* by an error, so more may come */
    unsigned exiting:1;     /* the worker's deadline is set */
};


/* Adds to the fields of OPEN. */

void ngx_http_cos_websocket_describe(ngx_http_cos_ctx_t *ctx);

/*
 * After the 101, takes over the connection and the channel.  If it returns
 * NGX_OK, it will finalize the request itself.
 */

ngx_int_t ngx_http_cos_websocket_start(ngx_http_cos_ctx_t *ctx);

/* Ends the channel and queues our Close, which has no code if "code" is 0. */

void ngx_http_cos_ws_close(ngx_http_cos_websocket_t *ws, ngx_uint_t code,
                           const u_char *reason, size_t len);

/* NGX_OK after the closing handshake; NGX_ERROR drops the connection. */

void ngx_http_cos_ws_finalize(ngx_http_cos_websocket_t *ws, ngx_int_t rc);


/* ngx_http_cos_websocket_in.c */

/* NGX_AGAIN, or NGX_ERROR if the connection has ended. */

ngx_int_t ngx_http_cos_ws_read(ngx_http_cos_websocket_t *ws);

/* Goes on reading, if what paused that is over. */

void ngx_http_cos_ws_resume(ngx_cos_channel_t *ch);


/* ngx_http_cos_websocket_out.c */

/* Queues a frame, unless our Close is queued already. */

void ngx_http_cos_ws_send(ngx_http_cos_websocket_t *ws, unsigned fin_opcode,
                          const u_char *payload, size_t len);

void ngx_http_cos_ws_on_piece(ngx_cos_channel_t *ch, ngx_str_t *piece,
                              ngx_uint_t last);
void ngx_http_cos_ws_write_handler(ngx_http_request_t *r);


#endif /* NGX_HTTP_COS_WEBSOCKET_H_INCLUDED_ */
