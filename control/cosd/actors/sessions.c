#include "cosd/actors/sessions.h"

#include <stdlib.h>

#include "cosd/channels/flow_control.h"
#include "cosd/config/settings.h"

enum { SESSIONS_MAX = 16384, OUTGOING_MAX = 256 };

struct session {
    struct end end;
    struct list link;
    struct sessions *sessions;
    uint32_t id;              /* also its channel to the actor */
    struct flow_control flow; /* counts the messages each way */
    bool unjoined;            /* the actor opened it, and its owner has yet to say where it leads */
    struct buf early;         /* what the actor has sent meanwhile, which its credit bounds */
};

static void session_remove(struct session *session)
{
    idmap_remove(&session->sessions->by_id, session->id);
    list_remove(&session->link);
    buf_free(&session->early);
    session->sessions->outgoing -= session->id >= CHANNEL_OF_ACTOR;
    if (!session->unjoined)
        loop_free_later(session);
}

static void session_tell_actor(struct session *session, const struct frame *frame)
{
    struct conn *conn = session->sessions->conn;
    if (conn_is_open(conn))
        frame_put(conn_output(conn), frame->type, session->id, frame->payload);
}

static void session_receive(struct end *end, const struct frame *frame)
{
    struct session *session = CONTAINER_OF(end, struct session, end);
    flow_note(&session->flow, frame);
    session_tell_actor(session, frame);
    if (frame->type == FRAME_CLOSE)
        session_remove(session);
    session->sessions->changed(session->sessions->arg);
}

static void session_abort(struct session *session, uint16_t code, const char *reason)
{
    /* In the middle of a message there is no way to send another; CLOSE has the reason too. */
    if (!session->flow.in.mid_message)
        end_send_abort(&session->end, reason);
    /* The peer may have closed on seeing that. */
    if (!list_empty(&session->link))
        session_remove(session);
    end_send_close(&session->end, code, span_of(reason));
}

static bool session_input_data(struct session *session, const struct frame *frame)
{
    struct sessions *sessions = session->sessions;
    enum flow_verdict verdict = flow_admit(&session->flow, frame);
    if (verdict == FLOW_PASS && session->unjoined)
        frame_put(&session->early, frame->type, 0, frame->payload);
    else if (verdict == FLOW_PASS)
        end_send(&session->end, frame);
    if (verdict != FLOW_TOO_BIG)
        return verdict == FLOW_PASS;
    char *reason = xasprintf("The gadget's message is over the size limit of %zu bytes.",
                             session->flow.max_message);
    if (conn_is_open(sessions->conn))
        frame_put_close(conn_output(sessions->conn), session->id, CLOSE_TOO_BIG, span_of(reason));
    session_abort(session, CLOSE_TOO_BIG, reason);
    free(reason);
    sessions->changed(sessions->arg);
    return true;
}

static bool session_input_close(struct session *session, struct span reason)
{
    uint16_t code;
    if (!span_take_u16(&reason, &code))
        return false;
    /* The other codes speak for the kernel: "signed out", for one. */
    if (code != CLOSE_NORMAL && code != CLOSE_TOO_BIG && code != CLOSE_NOT_UTF8)
        code = CLOSE_POLICY;
    session_remove(session);
    end_send_close(&session->end, code, reason);
    session->sessions->changed(session->sessions->arg);
    return true;
}

bool sessions_input(struct sessions *sessions, const struct frame *frame)
{
    struct session *session = idmap_get(&sessions->by_id, frame->channel);
    if (!session)
        return true;
    if (frame->type == FRAME_CLOSE)
        return session_input_close(session, frame->payload);
    if (frame->type != FRAME_CREDIT)
        return session_input_data(session, frame);
    uint32_t credit;
    if (!flow_admit_credit(&session->flow, frame, &credit))
        return false;
    if (credit)
        end_send_credit(&session->end, credit);
    return true;
}

static struct session *session_add(struct sessions *sessions, uint32_t id)
{
    struct session *session = xmalloc(sizeof *session);
    *session = (struct session){ .end.receive = session_receive, .sessions = sessions, .id = id };
    flow_init(&session->flow, settings.max_message);
    idmap_put(&sessions->by_id, id, session);
    list_append(&sessions->all, &session->link);
    return session;
}

struct end *sessions_accept(struct sessions *sessions, const struct frame *open)
{
    if (open->channel < CHANNEL_OF_ACTOR || sessions->outgoing == OUTGOING_MAX ||
        idmap_get(&sessions->by_id, open->channel))
        return NULL;
    struct session *session = session_add(sessions, open->channel);
    session->unjoined = true;
    sessions->outgoing++;
    return &session->end;
}

/* False, having freed it, if the session has closed. */
static bool session_let_go(struct session *session)
{
    session->unjoined = false;
    if (list_empty(&session->link))
        loop_free_later(session);
    return !list_empty(&session->link);
}

void session_join(struct end *session, struct end *other)
{
    struct session *self = CONTAINER_OF(session, struct session, end);
    if (!session_let_go(self)) {
        end_discard(other);
        return;
    }
    end_join(session, other);
    struct buf early = self->early;
    self->early = (struct buf){ 0 };
    for (struct frame frame; frame_take(&early, ACTOR_FRAME_MAX, &frame) == FRAME_OK;)
        end_send(session, &frame);
    buf_free(&early);
}

void session_turn_away(struct end *session, const char *reason)
{
    struct session *self = CONTAINER_OF(session, struct session, end);
    if (!session_let_go(self))
        return;
    if (conn_is_open(self->sessions->conn))
        frame_put_close(conn_output(self->sessions->conn), self->id, CLOSE_POLICY, span_of(reason));
    session_remove(self);
    self->sessions->changed(self->sessions->arg);
}

struct end *sessions_open(struct sessions *sessions, enum session_kind kind, uint16_t caller)
{
    if (sessions->by_id.count >= SESSIONS_MAX)
        return NULL;
    do
        sessions->last_id = sessions->last_id % (CHANNEL_OF_ACTOR - 1) + 1;
    while (idmap_get(&sessions->by_id, sessions->last_id));
    struct session *session = session_add(sessions, sessions->last_id);

    struct buf *out = conn_output(sessions->conn);
    size_t begun = frame_begin(out, FRAME_OPEN, session->id);
    if (kind == SESSION_BATCH)
        field_put(out, "batch", SPAN(""));
    if (kind == SESSION_CONTROL)
        field_put(out, "entry", SPAN("control"));
    if (kind == SESSION_BINDING)
        field_put(out, "callers", SPAN(""));
    if (kind == SESSION_COLLECTIONS)
        field_put(out, "collections", SPAN(""));
    if (caller)
        field_put_number(out, "caller", caller);
    frame_end(out, begun);
    return &session->end;
}

void sessions_abort(struct sessions *sessions, uint16_t code, const char *reason)
{
    while (!list_empty(&sessions->all))
        session_abort(CONTAINER_OF(sessions->all.next, struct session, link), code, reason);
    idmap_free(&sessions->by_id);
}

void sessions_init(struct sessions *sessions, struct conn *conn, void (*changed)(void *arg),
                   void *arg)
{
    *sessions = (struct sessions){ .conn = conn, .changed = changed, .arg = arg };
    list_init(&sessions->all);
}
