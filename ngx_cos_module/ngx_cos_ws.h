/*
 * RFC 6455 framing for a server that takes text messages only.  No I/O, no
 * allocation and nothing from nginx, so that it can be tested alone.
 */

#ifndef NGX_COS_WS_H_INCLUDED_
#define NGX_COS_WS_H_INCLUDED_


#include <stddef.h>
#include <stdint.h>


#define NGX_COS_WS_OP_CONTINUATION 0x0
#define NGX_COS_WS_OP_TEXT         0x1
#define NGX_COS_WS_OP_BINARY       0x2
#define NGX_COS_WS_OP_CLOSE        0x8
#define NGX_COS_WS_OP_PING         0x9
#define NGX_COS_WS_OP_PONG         0xa
#define NGX_COS_WS_FIN             0x80

#define NGX_COS_WS_HEADER_MAX  14
#define NGX_COS_WS_CONTROL_MAX 125


typedef enum {
    NGX_COS_WS_AGAIN = 0, /* all of the input is used up */
    NGX_COS_WS_PART,      /* a piece of a message, never empty */
    NGX_COS_WS_MESSAGE,   /* a whole message, or its last piece */
    NGX_COS_WS_PING,
    NGX_COS_WS_PONG,
    NGX_COS_WS_CLOSE, /* "code" is 0 if none was given */
    NGX_COS_WS_ERROR  /* fail the connection with "code" */
} ngx_cos_ws_event_e;


typedef struct {
    const uint8_t *data; /* the payload, or the reason for closing */
    size_t         len;
    unsigned       code;
} ngx_cos_ws_event_t;


typedef struct {
    uint8_t missing; /* continuation bytes still to come */
    uint8_t low;     /* the range of the next one */
    uint8_t high;
} ngx_cos_ws_utf8_t;


/* Starts as zeros, but for max_message. */

typedef struct {
    uint64_t max_message;
    uint64_t message_size; /* as declared so far */
    uint64_t rest;         /* of this frame's payload */

    ngx_cos_ws_utf8_t utf8;
    uint8_t           in_message;
    uint8_t           in_payload;
    uint8_t           header_len;
    uint8_t           control_len;
    uint8_t           mask[4]; /* turned so that mask[0] is next */
    uint8_t           header[NGX_COS_WS_HEADER_MAX];
    uint8_t           control[NGX_COS_WS_CONTROL_MAX];
} ngx_cos_ws_parser_t;


/*
 * Reads from *pos, which it advances, up to the next event.  The input may be
 * any bytes, cut anywhere; it is unmasked in place.  The event's data lies in
 * the input or in the parser, and is valid until the next call.  The parser
 * must not be called again after NGX_COS_WS_CLOSE or NGX_COS_WS_ERROR.
 */

ngx_cos_ws_event_e ngx_cos_ws_parse(ngx_cos_ws_parser_t *p, uint8_t **pos,
                                    const uint8_t      *last,
                                    ngx_cos_ws_event_t *ev);

/* Writes a server's frame header, and returns its end. */

uint8_t *ngx_cos_ws_write_header(uint8_t *dst, unsigned fin_opcode,
                                 uint64_t len);

/* Whether a Close frame may carry this code. */

int ngx_cos_ws_valid_code(unsigned code);

/* How much of the text is well-formed and fits in a Close frame. */

size_t ngx_cos_ws_fit_reason(const uint8_t *text, size_t len);


#endif /* NGX_COS_WS_H_INCLUDED_ */
