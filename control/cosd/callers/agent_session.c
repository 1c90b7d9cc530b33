#include "cosd/callers/agent_session.h"

#include <stdlib.h>

#include "cosd/nodes/locate.h"
#include "kernel/calls/guestbook.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/passes.h"

struct relay {
    struct principal *agent;
    struct end *waiting; /* the snippet's session, until it is joined or refused */
    struct end near, far;
    struct pass pass;
    bool freed;
};

static void relay_free(struct relay *relay)
{
    if (relay->freed)
        return;
    relay->freed = true;
    pass_release(&relay->pass);
    principal_unref(relay->agent);
    loop_free_later(relay);
}

static void relay_frame(struct relay *relay, struct end *out, const struct frame *frame)
{
    end_send(out, frame);
    if (frame->type == FRAME_CLOSE)
        relay_free(relay);
}

static void near_receive(struct end *end, const struct frame *frame)
{
    struct relay *relay = CONTAINER_OF(end, struct relay, near);
    relay_frame(relay, &relay->far, frame);
}

static void far_receive(struct end *end, const struct frame *frame)
{
    struct relay *relay = CONTAINER_OF(end, struct relay, far);
    relay_frame(relay, &relay->near, frame);
}

static void relay_refuse(struct relay *relay, const char *reason)
{
    if (relay->waiting)
        session_turn_away(relay->waiting, reason);
    relay->waiting = NULL;
}

static void pass_ended(struct pass *pass, uint16_t code, const char *reason)
{
    struct relay *relay = CONTAINER_OF(pass, struct relay, pass);
    if (relay->waiting) {
        relay_refuse(relay, reason);
        return;
    }
    end_send_close(&relay->near, code, span_of(reason));
    end_send_close(&relay->far, code, span_of(reason));
    relay_free(relay);
}

static void relay_connected(void *arg, const struct fault *fault, struct end *session)
{
    struct relay *relay = arg;
    struct end *waiting = relay->waiting;
    if (fault)
        relay_refuse(relay, fault->message);
    else if (!waiting)
        end_discard(session);
    if (!relay->waiting) {
        relay_free(relay);
        return;
    }
    relay->waiting = NULL;
    end_join(&relay->far, session);
    session_join(waiting, &relay->near);
}

static void relay_viewed(void *arg, const struct fault *fault, struct access *access)
{
    struct relay *relay = arg;
    if (fault) {
        relay_connected(relay, fault, NULL);
        return;
    }
    pass_hold(&relay->pass, relay->agent, access, pass_ended);
    locate_connect(relay->pass.gadget, SESSION_COLLECTIONS, guest_of(relay->agent), relay_connected,
                   relay);
}

void agent_session_connect(struct principal *agent, const char *gadget, struct end *session)
{
    struct relay *relay = xmalloc(sizeof *relay);
    *relay = (struct relay){ .agent = principal_ref(agent),
                             .waiting = session,
                             .near.receive = near_receive,
                             .far.receive = far_receive };
    gadget_view(agent, span_of(gadget), relay_viewed, relay);
}
