/* A client's bytes mean the same whole as in pieces, and no message that passes is bad UTF-8. */
#include "base/utf8.h"
#include "fuzz.h"
#include "ngx_cos_ws.h"

enum { MESSAGE_MAX = 1000 };

/* What a connection that fails has passed on of its last message depends on the pieces. */
static bool note(struct buf *events, struct buf *message, ngx_cos_ws_event_e type,
                 const ngx_cos_ws_event_t *event)
{
    struct span data = { (const char *)event->data, event->len };
    if (type == NGX_COS_WS_PART || type == NGX_COS_WS_MESSAGE) {
        buf_put_span(message, data);
        REQUIRE(message->len <= MESSAGE_MAX);
        if (type == NGX_COS_WS_PART)
            return true;
        data = buf_span(message);
        REQUIRE(utf8_valid(data));
        message->len = 0;
    }
    bool last = type == NGX_COS_WS_ERROR || type == NGX_COS_WS_CLOSE;
    buf_put_u16(events, type);
    buf_put_u16(events, last ? event->code : 0);
    buf_put_item(events, type == NGX_COS_WS_ERROR ? SPAN("") : data);
    return !last;
}

static struct buf parse(struct span in, size_t piece_size)
{
    ngx_cos_ws_parser_t parser = { .max_message = MESSAGE_MAX };
    struct buf events = { 0 }, message = { 0 };
    bool open = true;
    for (struct span piece; open && in.len;) {
        span_take(&in, in.len < piece_size ? in.len : piece_size, &piece);
        uint8_t *copy = memcpy(xmalloc(piece.len), piece.data, piece.len), *at = copy;
        ngx_cos_ws_event_t event = { 0 };
        for (ngx_cos_ws_event_e type;
             open && (type = ngx_cos_ws_parse(&parser, &at, copy + piece.len, &event));)
            open = note(&events, &message, type, &event);
        free(copy);
    }
    buf_free(&message);
    return events;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span in = fuzz_input(data, size);
    struct buf whole = parse(in, SIZE_MAX), pieces = parse(in, 1 + size % 11);
    REQUIRE(span_equal(buf_span(&whole), buf_span(&pieces)));
    buf_free(&whole);
    buf_free(&pieces);
    size_t reason = ngx_cos_ws_fit_reason(data, size);
    REQUIRE(reason <= NGX_COS_WS_CONTROL_MAX - 2 && utf8_valid(fuzz_input(data, reason)));
    return 0;
}
