
#include <string.h>

#include "base/protocol.h"
#include "ngx_cos_ws.h"


#define NGX_COS_WS_RESERVED  0x70
#define NGX_COS_WS_OPCODE    0x0f
#define NGX_COS_WS_CONTROL   0x08
#define NGX_COS_WS_MASKED    0x80
#define NGX_COS_WS_LENGTH    0x7f
#define NGX_COS_WS_LENGTH_16 126
#define NGX_COS_WS_LENGTH_64 127


static ngx_cos_ws_event_e ngx_cos_ws_parse_header(ngx_cos_ws_parser_t *p,
                                                  uint8_t            **pos,
                                                  const uint8_t       *last,
                                                  ngx_cos_ws_event_t  *ev);
static ngx_cos_ws_event_e ngx_cos_ws_check_kind(ngx_cos_ws_parser_t *p,
                                                ngx_cos_ws_event_t  *ev);
static ngx_cos_ws_event_e ngx_cos_ws_check_length(ngx_cos_ws_parser_t *p,
                                                  size_t               size,
                                                  ngx_cos_ws_event_t  *ev);
static ngx_cos_ws_event_e ngx_cos_ws_text(ngx_cos_ws_parser_t *p,
                                          ngx_cos_ws_event_t  *ev);
static ngx_cos_ws_event_e ngx_cos_ws_control(ngx_cos_ws_parser_t *p,
                                             ngx_cos_ws_event_t  *ev);
static ngx_cos_ws_event_e ngx_cos_ws_error(ngx_cos_ws_event_t *ev,
                                           unsigned code, const char *reason);
static void ngx_cos_ws_unmask(uint8_t *mask, uint8_t *data, size_t len);
static int  ngx_cos_ws_utf8(ngx_cos_ws_utf8_t *state, const uint8_t *text,
                            size_t len);


ngx_cos_ws_event_e
ngx_cos_ws_parse(ngx_cos_ws_parser_t *p, uint8_t **pos, const uint8_t *last,
                 ngx_cos_ws_event_t *ev)
{
    size_t             n;
    ngx_cos_ws_event_e rc;

    do {
        if (!p->in_payload) {
            rc = ngx_cos_ws_parse_header(p, pos, last, ev);

            if (!p->in_payload) {
                return rc;
            }
        }

        n = (size_t) (last - *pos);

        if (n >= p->rest) {
            n = (size_t) p->rest;
            p->in_payload = 0;
        }

        ngx_cos_ws_unmask(p->mask, *pos, n);

        ev->data = *pos;
        ev->len = n;
        ev->code = 0;

        *pos += n;
        p->rest -= n;

        rc = (p->header[0] & NGX_COS_WS_CONTROL) ? ngx_cos_ws_control(p, ev)
                                                 : ngx_cos_ws_text(p, ev);

    } while (rc == NGX_COS_WS_AGAIN && *pos < last);

    return rc;
}


/* Each part of the header is judged as soon as it is there. */

static ngx_cos_ws_event_e
ngx_cos_ws_parse_header(ngx_cos_ws_parser_t *p, uint8_t **pos,
                        const uint8_t *last, ngx_cos_ws_event_t *ev)
{
    size_t   size;
    unsigned length;

    while (*pos < last) {
        p->header[p->header_len++] = *(*pos)++;

        if (p->header_len < 2) {
            continue;
        }

        if (p->header_len == 2
            && ngx_cos_ws_check_kind(p, ev) == NGX_COS_WS_ERROR) {
            return NGX_COS_WS_ERROR;
        }

        length = p->header[1] & NGX_COS_WS_LENGTH;

        size = (length == NGX_COS_WS_LENGTH_64)   ? 10
               : (length == NGX_COS_WS_LENGTH_16) ? 4
                                                  : 2;

        if (p->header_len == size
            && ngx_cos_ws_check_length(p, size, ev) == NGX_COS_WS_ERROR)
        {
            return NGX_COS_WS_ERROR;
        }

        if (p->header_len == size + sizeof(p->mask)) {
            memcpy(p->mask, p->header + size, sizeof(p->mask));

            p->header_len = 0;
            p->control_len = 0;
            p->in_payload = 1;
            break;
        }
    }

    return NGX_COS_WS_AGAIN;
}


static ngx_cos_ws_event_e
ngx_cos_ws_check_kind(ngx_cos_ws_parser_t *p, ngx_cos_ws_event_t *ev)
{
    unsigned opcode;

    if (p->header[0] & NGX_COS_WS_RESERVED) {
        return ngx_cos_ws_error(ev, CLOSE_PROTOCOL, "reserved bit is set");
    }

    if (!(p->header[1] & NGX_COS_WS_MASKED)) {
        return ngx_cos_ws_error(ev, CLOSE_PROTOCOL, "frame is not masked");
    }

    opcode = p->header[0] & NGX_COS_WS_OPCODE;

    switch (opcode) {

    case NGX_COS_WS_OP_CONTINUATION:
        if (!p->in_message) {
            return ngx_cos_ws_error(ev, CLOSE_PROTOCOL,
                                    "no message to continue");
        }

        return NGX_COS_WS_AGAIN;

    case NGX_COS_WS_OP_TEXT:
    case NGX_COS_WS_OP_BINARY:
        if (p->in_message) {
            return ngx_cos_ws_error(ev, CLOSE_PROTOCOL,
                                    "previous message is unfinished");
        }

        if (opcode == NGX_COS_WS_OP_BINARY) {
            return ngx_cos_ws_error(ev, CLOSE_NOT_TEXT,
                                    "only text messages are accepted");
        }

        p->in_message = 1;
        p->message_size = 0;

        return NGX_COS_WS_AGAIN;

    case NGX_COS_WS_OP_CLOSE:
    case NGX_COS_WS_OP_PING:
    case NGX_COS_WS_OP_PONG:
        if (!(p->header[0] & NGX_COS_WS_FIN)) {
            return ngx_cos_ws_error(ev, CLOSE_PROTOCOL,
                                    "control frame is fragmented");
        }

        if ((p->header[1] & NGX_COS_WS_LENGTH) > NGX_COS_WS_CONTROL_MAX) {
            return ngx_cos_ws_error(ev, CLOSE_PROTOCOL,
                                    "control frame is too long");
        }

        return NGX_COS_WS_AGAIN;

    default:
        return ngx_cos_ws_error(ev, CLOSE_PROTOCOL, "unknown opcode");
    }
}


static ngx_cos_ws_event_e
ngx_cos_ws_check_length(ngx_cos_ws_parser_t *p, size_t size,
                        ngx_cos_ws_event_t *ev)
{
    size_t   i;
    uint64_t len;

    len = p->header[1] & NGX_COS_WS_LENGTH;

    if (size > 2) {
        len = 0;

        for (i = 2; i < size; i++) {
            len = len << 8 | p->header[i];
        }

        if (len < (size == 4 ? NGX_COS_WS_LENGTH_16 : 0x10000) || len >> 63) {
            return ngx_cos_ws_error(ev, CLOSE_PROTOCOL,
                                    "frame length is badly encoded");
        }
    }

    if (!(p->header[0] & NGX_COS_WS_CONTROL)) {

        if (len > p->max_message - p->message_size) {
            return ngx_cos_ws_error(ev, CLOSE_TOO_BIG,
                                    "message is larger than COS_MAX_MESSAGE "
                                    "or cos_max_message_size");
        }

        p->message_size += len;
    }

    p->rest = len;

    return NGX_COS_WS_AGAIN;
}


static ngx_cos_ws_event_e
ngx_cos_ws_text(ngx_cos_ws_parser_t *p, ngx_cos_ws_event_t *ev)
{
    int last;

    last = !p->in_payload && (p->header[0] & NGX_COS_WS_FIN);

    if (!ngx_cos_ws_utf8(&p->utf8, ev->data, ev->len)
        || (last && p->utf8.missing)) {
        return ngx_cos_ws_error(ev, CLOSE_NOT_UTF8, "message is not UTF-8");
    }

    if (last) {
        p->in_message = 0;
        return NGX_COS_WS_MESSAGE;
    }

    return ev->len ? NGX_COS_WS_PART : NGX_COS_WS_AGAIN;
}


static ngx_cos_ws_event_e
ngx_cos_ws_control(ngx_cos_ws_parser_t *p, ngx_cos_ws_event_t *ev)
{
    memcpy(p->control + p->control_len, ev->data, ev->len);
    p->control_len += ev->len;

    if (p->in_payload) {
        return NGX_COS_WS_AGAIN;
    }

    ev->data = p->control;
    ev->len = p->control_len;

    switch (p->header[0] & NGX_COS_WS_OPCODE) {

    case NGX_COS_WS_OP_PING:
        return NGX_COS_WS_PING;

    case NGX_COS_WS_OP_PONG:
        return NGX_COS_WS_PONG;

    default:
        break;
    }

    if (ev->len == 0) {
        return NGX_COS_WS_CLOSE;
    }

    ev->code = (unsigned) p->control[0] << 8 | p->control[1];

    if (ev->len == 1 || !ngx_cos_ws_valid_code(ev->code)) {
        return ngx_cos_ws_error(ev, CLOSE_PROTOCOL, "invalid close code");
    }

    ev->data += 2;
    ev->len -= 2;

    if (ngx_cos_ws_fit_reason(ev->data, ev->len) != ev->len) {
        return ngx_cos_ws_error(ev, CLOSE_NOT_UTF8,
                                "close reason is not UTF-8");
    }

    return NGX_COS_WS_CLOSE;
}


static ngx_cos_ws_event_e
ngx_cos_ws_error(ngx_cos_ws_event_t *ev, unsigned code, const char *reason)
{
    ev->data = (const uint8_t *) reason;
    ev->len = strlen(reason);
    ev->code = code;

    return NGX_COS_WS_ERROR;
}


static void
ngx_cos_ws_unmask(uint8_t *mask, uint8_t *data, size_t len)
{
    size_t   i;
    uint8_t  twice[8];
    uint64_t word, key;

    memcpy(twice, mask, 4);
    memcpy(twice + 4, mask, 4);
    memcpy(&key, twice, 8);

    for (i = 0; i + 8 <= len; i += 8) {
        memcpy(&word, data + i, 8);
        word ^= key;
        memcpy(data + i, &word, 8);
    }

    for (/* void */; i < len; i++) {
        data[i] ^= twice[i % 4];
    }

    memcpy(mask, twice + len % 4, 4);
}


/* Fails at the first byte that no well-formed text could have there. */

static int
ngx_cos_ws_utf8(ngx_cos_ws_utf8_t *state, const uint8_t *text, size_t len)
{
    size_t   i;
    uint8_t  ch;
    uint64_t word;

    i = 0;

    while (i < len) {

        if (state->missing) {
            ch = text[i++];

            if (ch < state->low || ch > state->high) {
                return 0;
            }

            state->missing--;
            state->low = 0x80;
            state->high = 0xbf;
            continue;
        }

        if (len - i >= 8) {
            memcpy(&word, text + i, 8);

            if (!(word & 0x8080808080808080)) {
                i += 8;
                continue;
            }
        }

        ch = text[i++];

        if (ch < 0x80) {
            continue;
        }

        if (ch < 0xc2 || ch > 0xf4) {
            return 0;
        }

        /* the ranges leave out overlong forms, surrogates and U+110000 up */

        state->missing = (ch < 0xe0) ? 1 : (ch < 0xf0) ? 2 : 3;
        state->low = (ch == 0xe0) ? 0xa0 : (ch == 0xf0) ? 0x90 : 0x80;
        state->high = (ch == 0xed) ? 0x9f : (ch == 0xf4) ? 0x8f : 0xbf;
    }

    return 1;
}


uint8_t *
ngx_cos_ws_write_header(uint8_t *dst, unsigned fin_opcode, uint64_t len)
{
    unsigned bits;

    *dst++ = (uint8_t) fin_opcode;

    if (len < NGX_COS_WS_LENGTH_16) {
        *dst++ = (uint8_t) len;
        return dst;
    }

    bits = (len > 0xffff) ? 64 : 16;
    *dst++ = (bits == 64) ? NGX_COS_WS_LENGTH_64 : NGX_COS_WS_LENGTH_16;

    while (bits) {
        bits -= 8;
        *dst++ = (uint8_t) (len >> bits);
    }

    return dst;
}


int
ngx_cos_ws_valid_code(unsigned code)
{
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014)
           || (code >= 3000 && code <= 4999);
}


size_t
ngx_cos_ws_fit_reason(const uint8_t *text, size_t len)
{
    size_t            i, fit;
    ngx_cos_ws_utf8_t state;

    memset(&state, 0, sizeof(state));
    fit = 0;

    for (i = 0; i < len && i < NGX_COS_WS_CONTROL_MAX - 2; i++) {

        if (!ngx_cos_ws_utf8(&state, text + i, 1)) {
            break;
        }

        if (!state.missing) {
            fit = i + 1;
        }
    }

    return fit;
}
