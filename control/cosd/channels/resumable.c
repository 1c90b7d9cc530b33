#include "cosd/channels/resumable.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "cosd/channels/replay.h"
#include "cosd/config/settings.h"
#include "store/nodes/limits.h"

enum {
    INBOX_MAX = 1024 * 1024,
    ACK_STEP = 32 * 1024,
    PARKED_OVERHEAD = 2048, /* the session, its request, and their timers */
};

/*
 * What belongs to one socket. Its input is always taken, and waits here for credit, or else an
 * acknowledgement could be stuck behind the very data that waits for it.
 */
struct socket {
    int64_t credit;   /* for sending to it */
    uint32_t owed;    /* credit that it has earned */
    struct buf piece; /* the WebSocket message that is arriving */
    struct buf inbox; /* frames to pass on */
    size_t unacked;   /* bytes passed on since the last acknowledgement */
    bool greeted, asked;
};

struct resumable {
    char id[ID_SIZE]; /* first, for id_compare() */
    struct end outer, inner;
    struct request *request; /* the outer end's peer */
    struct principal *who;   /* the first request's, whom the inner end serves */
    struct socket socket;
    uint64_t attempt;
    int64_t version;
    struct limit_listener limits;

    struct replay replay;
    uint32_t owed; /* credit that the inner end has earned */

    int64_t credit;    /* for sending to the inner end */
    uint64_t received; /* pieces passed on to it */
    size_t partial, max_message;

    uint16_t close_code; /* once the inner end has closed; sent after the last piece */
    char *close_reason;
    bool ended;

    struct list parked; /* in no list unless it is */
    size_t charge;
    struct timer deadline;
};

static void *by_id;
static struct list parked = LIST_OF(parked); /* the longest parked first */
static size_t parked_bytes;

static void socket_reset(struct socket *socket)
{
    buf_free(&socket->piece);
    buf_free(&socket->inbox);
    *socket = (struct socket){ .credit = CHANNEL_WINDOW };
}

static bool is_parked(const struct resumable *self)
{
    return !list_empty(&self->parked);
}

static void unpark(struct resumable *self)
{
    list_remove(&self->parked);
    timer_stop(&self->deadline);
    parked_bytes -= self->charge;
    self->charge = 0;
}

static void resumable_end(struct resumable *self, uint16_t code, struct span reason)
{
    if (self->ended)
        return;
    self->ended = true;
    tdelete(self, &by_id, id_compare);
    limits_leave(&self->limits);
    unpark(self);
    /* To this client, 1001 means that the session is still there. */
    end_send_close(&self->outer, code == CLOSE_GOING_AWAY ? CLOSE_RESTART : code, reason);
    end_send_close(&self->inner, code, reason);
    socket_reset(&self->socket);
    replay_free(&self->replay);
    free(self->close_reason);
    principal_unref(self->who);
    loop_free_later(self);
}

/* Parking. */

static void abandon(void *arg)
{
    resumable_end(arg, CLOSE_LOST, SPAN("The connection was lost."));
}

/* The oldest make room, so that clients which are gone cannot crowd out those that return. */
static void charge_parked(struct resumable *self)
{
    parked_bytes -= self->charge;
    self->charge = PARKED_OVERHEAD + self->replay.log.len + self->partial;
    parked_bytes += self->charge;
    if (self->charge > settings.resume_memory)
        abandon(self);
    while (parked_bytes > settings.resume_memory)
        abandon(CONTAINER_OF(parked.next, struct resumable, parked));
}

static void park(struct end *outer)
{
    struct resumable *self = CONTAINER_OF(outer, struct resumable, outer);
    if (self->close_code) {
        abandon(self);
        return;
    }
    socket_reset(&self->socket);
    list_append(&parked, &self->parked);
    timer_start(&self->deadline, settings.resume_timeout_ms, abandon, self);
    charge_parked(self);
}

/* To the client. */

static void socket_send(struct resumable *self, struct span message)
{
    self->socket.credit -= (int64_t)frame_cost(message);
    end_send(&self->outer, &(struct frame){ .type = FRAME_MESSAGE, .payload = message });
}

static void send_count(struct resumable *self)
{
    struct socket *socket = &self->socket;
    struct buf text = { 0 };
    buf_printf(&text, "%c%" PRIu64, socket->greeted ? RESUME_ACK : RESUME_SESSION, self->received);
    if (!socket->greeted)
        buf_printf(&text, " %s %" PRIu64, self->id, settings.resume_timeout_ms);
    if (!socket->greeted && self->version)
        buf_printf(&text, " %" PRId64, self->version);
    socket_send(self, buf_span(&text));
    buf_free(&text);
    socket->greeted = true;
    socket->asked = false;
    socket->unacked = 0;
}

/* They are not pieces: one that is lost with its socket is not sent again. */
static void send_limits(struct resumable *self)
{
    for (enum limit limit = 0; self->limits.untold && self->socket.credit > 0; limit++) {
        if (!(self->limits.untold & 1U << limit))
            continue;
        self->limits.untold &= ~(1U << limit);
        char *text = xasprintf("%c%s", RESUME_LIMIT, limit_names[limit]);
        socket_send(self, span_of(text));
        free(text);
    }
}

static void send_pieces(struct resumable *self)
{
    struct socket *socket = &self->socket;
    if (self->ended)
        return;
    if (socket->credit > 0 && (!socket->greeted || socket->asked || socket->unacked >= ACK_STEP))
        send_count(self);
    send_limits(self);
    for (struct span piece; socket->credit > 0 && replay_next(&self->replay, &piece);)
        socket_send(self, piece);
    if (self->close_code && self->replay.sent_bytes == self->replay.log.len)
        resumable_end(self, self->close_code, span_of(self->close_reason));
}

static void limit_heard(struct limit_listener *listener)
{
    struct resumable *self = CONTAINER_OF(listener, struct resumable, limits);
    if (!is_parked(self))
        send_limits(self);
}

/* From the client. */

static void end_too_big(struct resumable *self)
{
    char *reason = xasprintf(MESSAGE_TOO_BIG, self->max_message);
    resumable_end(self, CLOSE_TOO_BIG, span_of(reason));
    free(reason);
}

static void pass_on_inbox(struct resumable *self)
{
    struct buf *inbox = &self->socket.inbox;
    for (struct frame frame;
         self->credit > 0 && frame_take(inbox, LINK_FRAME_MAX, &frame) == FRAME_OK;) {
        size_t size = self->partial + frame.payload.len;
        if (size > self->max_message) {
            end_too_big(self);
            return;
        }
        self->partial = frame.type == FRAME_PART ? size : 0;
        self->received++;
        self->credit -= (int64_t)frame_cost(frame.payload);
        self->socket.unacked += frame_cost(frame.payload);
        end_send(&self->inner, &frame);
    }
    buf_trim(inbox);
}

/* Returns NULL, or how the client broke the protocol. */
static const char *take_message(struct resumable *self, struct span text)
{
    uint8_t kind = 0;
    uint64_t count;
    span_take_u8(&text, &kind);
    switch (kind) {
    case RESUME_PART:
    case RESUME_MESSAGE:
        if (self->socket.inbox.len + frame_cost(text) > INBOX_MAX)
            return "More than 1 MiB was sent ahead of its acknowledgement.";
        frame_put(&self->socket.inbox, kind == RESUME_PART ? FRAME_PART : FRAME_MESSAGE, 0, text);
        return NULL;
    case RESUME_ACK:
        if (!span_to_u64(text, &count) || !replay_covers(&self->replay, count))
            return "An acknowledgement does not match what was sent.";
        self->owed += replay_ack(&self->replay, count);
        return NULL;
    case RESUME_ASK:
        self->socket.asked = true;
        return NULL;
    default:
        return "A message is of no kind that " RESUME_PROTOCOL " has.";
    }
}

static void take_frame(struct resumable *self, const struct frame *frame)
{
    struct socket *socket = &self->socket;
    socket->owed += (uint32_t)frame_cost(frame->payload);
    bool whole = frame->type == FRAME_MESSAGE && !socket->piece.len;
    if (!whole)
        buf_put_span(&socket->piece, frame->payload);
    if (frame->type == FRAME_PART)
        return;
    const char *problem = take_message(self, whole ? frame->payload : buf_span(&socket->piece));
    buf_free(&socket->piece);
    if (problem)
        resumable_end(self, CLOSE_POLICY, span_of(problem));
}

/* Both ways. */

static void return_credit(struct end *to, uint32_t *owed)
{
    uint32_t credit = *owed;
    if (credit < CHANNEL_CREDIT_STEP)
        return;
    *owed = 0;
    end_send_credit(to, credit);
}

/* Sends all that can be sent. Any step may end the session, which leaves the rest nothing to do. */
static void advance(struct resumable *self)
{
    pass_on_inbox(self);
    return_credit(&self->inner, &self->owed);
    return_credit(&self->outer, &self->socket.owed);
    send_pieces(self);
}

static uint32_t credit_in(const struct frame *frame)
{
    uint32_t credit = 0;
    span_take_u32(&(struct span){ frame->payload.data, frame->payload.len }, &credit);
    return credit;
}

static uint16_t take_close_code(struct span *payload)
{
    uint16_t code = 0;
    span_take_u16(payload, &code);
    return code ? code : CLOSE_FAILED;
}

static void outer_receive(struct end *end, const struct frame *frame)
{
    struct resumable *self = CONTAINER_OF(end, struct resumable, outer);
    if (frame->type == FRAME_CLOSE) {
        struct span reason = frame->payload;
        uint16_t code = take_close_code(&reason);
        self->who->revoked |= self->request->who->revoked;
        resumable_end(self, code, reason);
        return;
    }
    if (frame->type == FRAME_CREDIT)
        self->socket.credit += credit_in(frame);
    else
        take_frame(self, frame);
    advance(self);
}

static void inner_receive(struct end *end, const struct frame *frame)
{
    struct resumable *self = CONTAINER_OF(end, struct resumable, inner);
    if (frame->type == FRAME_CLOSE) {
        struct span reason = frame->payload;
        self->close_code = take_close_code(&reason);
        self->close_reason = span_dup(reason);
    } else if (frame->type == FRAME_CREDIT) {
        self->credit += credit_in(frame);
        pass_on_inbox(self);
    } else if (!replay_add(&self->replay, frame)) {
        resumable_end(self, CLOSE_NOT_UTF8, SPAN("The gadget's message is not UTF-8 text."));
    }
    if (!is_parked(self))
        send_pieces(self);
    else if (self->close_code)
        abandon(self);
    else
        charge_parked(self);
}

static void attach(struct resumable *self, struct request *request)
{
    self->request = request;
    socket_reset(&self->socket);
    request_join_pieces(request, &self->outer, 1 + RESUME_TEXT_MAX, park);
    advance(self);
}

void resumable_start(struct request *request, struct end *end, size_t max_message, int64_t version)
{
    struct resumable *self = xmalloc(sizeof *self);
    *self = (struct resumable){ .outer.receive = outer_receive,
                                .inner.receive = inner_receive,
                                .who = principal_ref(request->who),
                                .version = version,
                                .credit = CHANNEL_WINDOW,
                                .max_message = request_max_message(request, max_message) };
    list_init(&self->parked);
    id_generate(self->id, sizeof self->id);
    tsearch(self, &by_id, id_compare);
    if (*request->gadget)
        limits_listen(&self->limits, request->gadget, limit_heard);
    end_join(&self->inner, end);
    attach(self, request);
}

struct resumable *resumable_find(const struct request *request, const char *id)
{
    struct resumable **found = tfind(id, &by_id, id_compare);
    if (!found)
        return NULL;
    const struct principal *was = (*found)->who, *is = request->who;
    bool same = strcmp(was->user, is->user) == 0 && was->kind == is->kind &&
                strcmp(was->agent, is->agent) == 0 && was->by_operator == is->by_operator &&
                strcmp((*found)->request->gadget, request->gadget) == 0;
    return same ? *found : NULL;
}

bool resumable_move(struct resumable *self, struct request *request, uint64_t attempt,
                    uint64_t received)
{
    if (!request_is_open(request) || attempt <= self->attempt ||
        !replay_covers(&self->replay, received))
        return false;
    self->attempt = attempt;
    self->owed += replay_ack(&self->replay, received);
    replay_rewind(&self->replay);
    unpark(self);
    end_send_close(&self->outer, CLOSE_SESSION_GONE, SPAN("The session is on another socket now."));
    attach(self, request);
    return true;
}
