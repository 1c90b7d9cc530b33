#include "rpc/port.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "rpc/session.h"

/* With this much waiting for credit, the peer's calls wait too. */
enum { BACKLOG_PAUSE = 1024 * 1024 };

struct port {
    uint32_t channel;
    struct rpc_session *session;
    struct buf inbox;       /* frames not yet stepped through */
    struct buf message;     /* the pieces so far; then the lines of a batch that are left */
    struct outline outline; /* of `message`, if its syntax is limited */
    size_t checked;         /* how much of a batch is known to be UTF-8 */
    size_t buffered;        /* what the user's meter has for `message` and the outbox */
    size_t owed;            /* credit that the peer has earned */
    int64_t credit;
    uint16_t close_code;
    bool batch_arrived, cut_short, peer_closed;
};

struct port *port_new(const struct port_config *config)
{
    struct port *port = xmalloc(sizeof *port);
    *port = (struct port){
        .channel = config->channel,
        .session = rpc_session_new(config),
        .credit = CHANNEL_WINDOW,
        .close_code = CLOSE_NORMAL,
    };
    port->session->scope.outline = &port->outline;
    return port;
}

static void count_buffers(struct port *port, size_t bytes)
{
    struct meter *user = port->session->scope.meter->limits.user;
    if (user)
        user->held = user->held - port->buffered + bytes;
    port->buffered = bytes;
}

static void drop_message(struct port *port)
{
    buf_free(&port->message);
    outline_free(&port->outline);
}

void port_free(struct port *port)
{
    count_buffers(port, 0);
    rpc_session_end(port->session, payload_error("Error", "The connection was closed."));
    buf_free(&port->session->outbox);
    rpc_session_unref(port->session);
    buf_free(&port->inbox);
    drop_message(port);
    free(port);
}

struct cap *port_remote(struct port *port)
{
    return rpc_session_remote(port->session);
}

size_t port_backlog(const struct port *port)
{
    return port->session->outbox.len;
}

size_t port_backlog_memory(const struct port *port)
{
    return buf_next_room(&port->session->outbox);
}

size_t port_unevaluated(const struct port *port)
{
    return port->message.len;
}

size_t port_awaited(const struct port *port)
{
    return port->session->awaited;
}

static void wake(const struct port *port)
{
    port->session->wake(port->session->arg);
}

/* For a peer that would never get to the reason. CLOSE carries it instead. */
static void cut_short(struct port *port, uint16_t code, struct payload *why)
{
    if (!port->session->ended)
        port->close_code = code;
    rpc_session_end(port->session, why);
    buf_free(&port->session->outbox);
    port->cut_short = true;
    wake(port);
}

static void abort_with(struct port *port, uint16_t code, struct payload *why)
{
    struct rpc_session *session = port->session;
    if (!session->ended)
        port->close_code = code;
    if (!session->ended && session->outbox.len > BACKLOG_PAUSE)
        cut_short(port, code, why);
    else
        rpc_session_abort(session, why);
}

void port_drop(struct port *port, uint16_t code, const char *reason)
{
    cut_short(port, code, payload_error("Error", "%s", reason));
}

void port_abort(struct port *port, uint16_t code, const char *reason)
{
    abort_with(port, code, payload_error("Error", "%s", reason));
}

void port_input(struct port *port, const struct frame *frame)
{
    struct span payload = frame->payload;
    uint32_t credit;
    if (frame->type == FRAME_CREDIT) {
        if (span_take_u32(&payload, &credit) && port->credit + credit <= CHANNEL_WINDOW)
            port->credit += credit;
        else
            port_abort(port, CLOSE_POLICY, "The peer gave credit that it did not owe.");
        wake(port);
        return;
    }
    if (port->peer_closed)
        return;
    port->peer_closed = frame->type == FRAME_CLOSE;
    if (!port->peer_closed && port->inbox.len >= CHANNEL_WINDOW)
        port_abort(port, CLOSE_POLICY, "The peer sent data without credit.");
    if (port->session->ended)
        wake(port);
    else
        frame_put(&port->inbox, frame->type, 0, payload);
}

static void receive(struct port *port, struct span message)
{
    if (!rpc_session_receive(port->session, message))
        port->close_code = CLOSE_POLICY;
}

static void step_batch(struct port *port)
{
    struct span rest = buf_span(&port->message);
    const char *newline = memchr(rest.data, '\n', rest.len);
    struct span line = { rest.data, newline ? (size_t)(newline - rest.data) : rest.len };
    receive(port, line);
    buf_consume(&port->message, line.len + (newline != NULL));
    if (port->message.len)
        return;
    drop_message(port);
    rpc_session_input_ended(port->session);
}

static void step_close(struct port *port, struct span payload)
{
    uint16_t code;
    span_take_u16(&payload, &code);
    if (!payload.len)
        payload = SPAN("The connection was closed.");
    rpc_session_end(port->session, payload_error("Error", "%.*s", SPAN_ARGS(payload)));
}

/* Returns NULL, or the limit that the message has passed with this piece. */
static struct payload *add_piece(struct port *port, struct span piece)
{
    const struct meter *meter = port->session->scope.meter;
    buf_put_span(&port->message, piece);
    count_buffers(port, port->message.len + port_backlog(port));
    if (meter->limits.syntax)
        outline_extend(&port->outline, buf_span(&port->message), port->session->batch);
    if (port->outline.syntax <= meter->limits.syntax)
        return meter_check_user(meter, port->buffered);
    return payload_error("RangeError",
                         "The message has too many values: apart from its strings, it is limited "
                         "to %zu bytes.",
                         meter->limits.syntax);
}

/* A character may be cut in two, so the end of a piece waits for the next. */
static bool batch_is_text(struct port *port, bool last)
{
    struct span rest = buf_span(&port->message), part;
    span_take(&rest, port->checked, &part);
    part = last || !rest.len ? rest : utf8_prefix(rest, rest.len - 1);
    port->checked += part.len;
    return utf8_valid(part) && rest.len - part.len <= 4;
}

static void step_piece(struct port *port, const struct frame *frame)
{
    struct rpc_session *session = port->session;
    bool last = frame->type == FRAME_MESSAGE;
    port->owed += frame_cost(frame->payload);
    struct payload *error =
        meter_check_size(session->scope.meter, port->message.len + frame->payload.len);
    if (!error && last && !port->message.len && !session->batch) {
        receive(port, frame->payload);
    } else if (error || (error = add_piece(port, frame->payload))) {
        abort_with(port, CLOSE_TOO_BIG, error);
        drop_message(port);
    } else if (session->batch) {
        port->batch_arrived = last;
        if (!batch_is_text(port, last))
            port_abort(port, CLOSE_NOT_UTF8, "The batch is not UTF-8 text.");
    } else if (last) {
        /* What is evaluated from it takes its place. */
        count_buffers(port, port_backlog(port));
        receive(port, buf_span(&port->message));
        drop_message(port);
    }
}

bool port_step(struct port *port)
{
    struct rpc_session *session = port->session;
    struct frame frame;
    if (port->peer_closed)
        session->outbox.len = 0;
    if (session->ended || session->outbox.len > BACKLOG_PAUSE)
        return false;
    if (port->batch_arrived && port->message.len)
        step_batch(port);
    else if (frame_take(&port->inbox, ACTOR_FRAME_MAX, &frame) != FRAME_OK)
        return false;
    else if (frame.type == FRAME_CLOSE)
        step_close(port, frame.payload);
    else if (!port->batch_arrived)
        step_piece(port, &frame);
    buf_trim(&port->inbox);
    if (session->ended || port->batch_arrived || port->owed >= CHANNEL_CREDIT_STEP)
        wake(port);
    return true;
}

/* Each line is a message; or, in a batch, all of them are one, less the last newline. */
static void flush_outbox(struct port *port, struct buf *out)
{
    struct buf *outbox = &port->session->outbox;
    size_t kept = port->session->batch;
    while (port->credit > 0 && outbox->len > kept) {
        struct span piece = { outbox->data, outbox->len - kept };
        piece.len = piece.len < CHANNEL_PIECE_MAX ? piece.len : CHANNEL_PIECE_MAX;
        const char *newline = kept ? NULL : memchr(piece.data, '\n', piece.len);
        if (newline)
            piece.len = (size_t)(newline - piece.data);
        frame_put(out, newline ? FRAME_MESSAGE : FRAME_PART, port->channel, piece);
        port->credit -= (int64_t)frame_cost(piece);
        buf_consume(outbox, piece.len + (newline != NULL));
    }
    buf_trim(outbox);
}

static void put_close(const struct port *port, struct buf *out)
{
    if (port->session->batch && !port->cut_short) {
        frame_put(out, FRAME_MESSAGE, port->channel, SPAN(""));
        frame_put_close(out, port->channel, CLOSE_NORMAL, SPAN(""));
        return;
    }
    char *reason = payload_message(port->session->ended);
    frame_put_close(out, port->channel, port->close_code, span_of(reason));
    free(reason);
}

bool port_flush(struct port *port, struct buf *out)
{
    struct rpc_session *session = port->session;
    if (port->peer_closed)
        return session->ended != NULL;
    if (port->owed >= CHANNEL_CREDIT_STEP) {
        frame_put_credit(out, port->channel, (uint32_t)port->owed);
        port->owed = 0;
    }
    flush_outbox(port, out);
    count_buffers(port, port->message.len + port_backlog(port));
    size_t most = session->scope.meter->limits.memory;
    if (session->outbox.len > most)
        abort_with(
            port, CLOSE_POLICY,
            payload_error("RangeError", "The peer is over %zu bytes behind in reading.", most));

    bool answered = port->batch_arrived && !port->message.len && !session->owed;
    bool drained = session->outbox.len <= (size_t)session->batch;
    bool can_end = !session->batch || port->cut_short || port->credit > 0;
    if (!(session->ended || answered) || !drained || !can_end)
        return false;
    put_close(port, out);
    return true;
}
