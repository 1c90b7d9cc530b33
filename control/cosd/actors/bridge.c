#include "cosd/actors/bridge.h"

#include <stdlib.h>

#include "cosd/actors/runner.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/passes.h"

struct bridge {
    struct principal *agent;
    struct end *waiting; /* the snippet's session, until it is joined or refused */
    struct end near, far;
    struct pass pass;
    bool freed;
};

static void bridge_free(struct bridge *bridge)
{
    if (bridge->freed)
        return;
    bridge->freed = true;
    pass_release(&bridge->pass);
    principal_unref(bridge->agent);
    loop_free_later(bridge);
}

static void bridge_relay(struct bridge *bridge, struct end *out, const struct frame *frame)
{
    end_send(out, frame);
    if (frame->type == FRAME_CLOSE)
        bridge_free(bridge);
}

static void near_receive(struct end *end, const struct frame *frame)
{
    struct bridge *bridge = CONTAINER_OF(end, struct bridge, near);
    bridge_relay(bridge, &bridge->far, frame);
}

static void far_receive(struct end *end, const struct frame *frame)
{
    struct bridge *bridge = CONTAINER_OF(end, struct bridge, far);
    bridge_relay(bridge, &bridge->near, frame);
}

static void bridge_refuse(struct bridge *bridge, const char *reason)
{
    if (bridge->waiting)
        session_refuse(bridge->waiting, reason);
    bridge->waiting = NULL;
}

static void pass_ended(struct pass *pass, uint16_t code, const char *reason)
{
    struct bridge *bridge = CONTAINER_OF(pass, struct bridge, pass);
    if (bridge->waiting) {
        bridge_refuse(bridge, reason);
        return;
    }
    end_send_close(&bridge->near, code, span_of(reason));
    end_send_close(&bridge->far, code, span_of(reason));
    bridge_free(bridge);
}

static void bridge_connected(void *arg, const struct fault *fault, struct end *session)
{
    struct bridge *bridge = arg;
    struct end *waiting = bridge->waiting;
    if (fault)
        bridge_refuse(bridge, fault->message);
    else if (!waiting)
        end_discard(session);
    if (!bridge->waiting) {
        bridge_free(bridge);
        return;
    }
    bridge->waiting = NULL;
    end_join(&bridge->far, session);
    session_join(waiting, &bridge->near);
}

static void bridge_viewed(void *arg, const struct fault *fault, json_t *record)
{
    struct bridge *bridge = arg;
    if (fault) {
        bridge_connected(bridge, fault, NULL);
        return;
    }
    pass_hold(&bridge->pass, bridge->agent, record, pass_ended);
    runner_connect(bridge->pass.gadget, SESSION_SOCKET, bridge_connected, bridge);
}

void bridge_connect(struct principal *agent, const char *gadget, struct end *session)
{
    struct bridge *bridge = xmalloc(sizeof *bridge);
    *bridge = (struct bridge){ .agent = principal_ref(agent),
                               .waiting = session,
                               .near.receive = near_receive,
                               .far.receive = far_receive };
    gadget_view(agent, span_of(gadget), bridge_viewed, bridge);
}
