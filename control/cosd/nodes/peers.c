#include "cosd/nodes/peers.h"

#include <stdlib.h>

#include "cosd/channels/flow_control.h"
#include "cosd/link/link_tls.h"
#include "loop/counters.h"
#include "loop/dial.h"
#include "loop/report.h"
#include "store/redis/store.h"

/* Silence is counted in ticks rather than by the clock, so that our own pause is not the peer's. */
enum {
    TICK_MS = 250,
    SILENT_TICKS_MAX = 6000 / TICK_MS,
    IDLE_TICKS_MAX = 10000 / TICK_MS,
    COMPLAINT_PAUSE_MS = 60 * 1000,
};

const char *const session_kind_names[] = {
    [SESSION_SOCKET] = "socket", [SESSION_BATCH] = "batch", [SESSION_CONTROL] = "control"
};

/* A link to one run of one node. */
struct peer {
    struct list link; /* in no list once it has closed */
    json_t *holder;
    struct dial_target target;
    struct task start;
    struct dial dial;
    struct conn conn;
    struct buf unsent; /* until `conn` is open */
    struct idmap by_id;
    struct list channels;
    uint32_t last_id;
    struct timer tick;
    unsigned silent_ticks, idle_ticks;
    unsigned refs; /* one until it closes, and one for each answer that it awaits */
    bool checking;
};

struct channel {
    struct end end;
    struct list link;
    struct peer *peer;
    uint32_t id;
    struct flow_control flow;
    bool overdrawn;     /* a message came without credit, as only the one before a CLOSE may */
    forwarded_cb *done; /* NULL once it has been answered */
    void *arg;
};

static struct list peers = LIST_OF(peers);

static struct buf *peer_output(struct peer *peer)
{
    return conn_is_open(&peer->conn) ? conn_output(&peer->conn) : &peer->unsent;
}

/* ---- Channels ---- */

static void channel_remove(struct channel *channel)
{
    idmap_remove(&channel->peer->by_id, channel->id);
    list_remove(&channel->link);
    counters.forwarded_sessions--;
    loop_free_later(channel);
}

static void channel_receive(struct end *end, const struct frame *frame)
{
    struct channel *channel = CONTAINER_OF(end, struct channel, end);
    flow_note(&channel->flow, frame);
    frame_put(peer_output(channel->peer), frame->type, channel->id, frame->payload);
    if (frame->type == FRAME_CLOSE)
        channel_remove(channel);
}

static void channel_abort(struct channel *channel, uint16_t code, const char *reason)
{
    if (channel->done) {
        channel_remove(channel);
        channel->done(channel->arg, FAULT(FAULT_UNAVAILABLE, "%s", reason), NULL,
                      code == CLOSE_RESTART);
        return;
    }
    if (!channel->flow.in.mid_message)
        end_send_abort(&channel->end, reason);
    /* Its other end may have closed on seeing that. */
    if (!list_empty(&channel->link))
        channel_remove(channel);
    end_send_close(&channel->end, code, span_of(reason));
}

static void channel_replied(struct channel *channel, struct span fields)
{
    forwarded_cb *done = channel->done;
    uint64_t status = 0;
    struct span message = SPAN("The gadget's node refused the session.");
    channel->done = NULL;
    field_find_number(fields, "status", &status);
    if (status == 101) {
        done(channel->arg, NULL, &channel->end, false);
        return;
    }
    channel_remove(channel);
    field_find(fields, "message", &message);
    enum fault_code code = status == 404   ? FAULT_NOT_FOUND
                           : status == 429 ? FAULT_LIMIT
                                           : FAULT_UNAVAILABLE;
    done(channel->arg, FAULT(code, "%.*s", SPAN_ARGS(message)), NULL, status == STATUS_MISDIRECTED);
}

/* Each returns false if the frame breaks the protocol. */

static bool channel_input_close(struct channel *channel, struct span reason)
{
    uint16_t code;
    if (!span_take_u16(&reason, &code))
        return false;
    channel_remove(channel);
    /* The client's own node is not going anywhere. */
    end_send_close(&channel->end, code == CLOSE_GOING_AWAY ? CLOSE_RESTART : code, reason);
    return true;
}

static bool channel_input(struct channel *channel, const struct frame *frame)
{
    uint32_t credit;
    if ((frame->type == FRAME_REPLY) != (channel->done != NULL) ||
        (channel->overdrawn && frame->type != FRAME_CLOSE))
        return false;
    switch (frame->type) {
    case FRAME_REPLY:
        channel_replied(channel, frame->payload);
        return true;
    case FRAME_CLOSE:
        return channel_input_close(channel, frame->payload);
    case FRAME_CREDIT:
        if (!flow_admit_credit(&channel->flow, frame, &credit))
            return false;
        if (credit)
            end_send_credit(&channel->end, credit);
        return true;
    case FRAME_PART:
    case FRAME_MESSAGE:
        channel->overdrawn = flow_admit(&channel->flow, frame) != FLOW_PASS;
        end_send(&channel->end, frame);
        return true;
    default:
        return true;
    }
}

/* ---- Links ---- */

static bool peer_is_open(const struct peer *peer)
{
    return !list_empty(&peer->link);
}

static void peer_unref(struct peer *peer)
{
    if (--peer->refs)
        return;
    json_decref(peer->holder);
    free(peer->target.path);
    free(peer->target.host);
    free(peer->target.port);
    loop_free_later(peer);
}

static void peer_close(struct peer *peer, uint16_t code, const char *reason)
{
    list_remove(&peer->link);
    timer_stop(&peer->tick);
    task_cancel(&peer->start);
    dial_cancel(&peer->dial);
    conn_close(&peer->conn);
    while (!list_empty(&peer->channels))
        channel_abort(CONTAINER_OF(peer->channels.next, struct channel, link), code, reason);
    idmap_free(&peer->by_id);
    buf_free(&peer->unsent);
    peer_unref(peer);
}

/* The address is for the operator, and not for users. */
static void peer_fail(struct peer *peer, const char *problem)
{
    static uint64_t quiet_until;
    counters.node_link_failures += !list_empty(&peer->channels);
    if (!list_empty(&peer->channels) && clock_steady() >= quiet_until) {
        quiet_until = clock_steady() + COMPLAINT_PAUSE_MS;
        report("cannot reach node %s at '%s': %s", record_string(peer->holder, "node"),
               record_string(peer->holder, "link"), problem);
    }
    peer_close(peer, CLOSE_RESTART,
               "The gadget is running on another node, which cannot be reached.");
}

static void peer_input(void *arg)
{
    struct peer *peer = arg;
    peer->silent_ticks = 0;
    while (peer_is_open(peer)) {
        struct frame frame;
        enum frame_status status = frame_take(&peer->conn.in, LINK_FRAME_MAX, &frame);
        if (status == FRAME_MORE)
            break;
        struct channel *channel =
            status == FRAME_OK ? idmap_get(&peer->by_id, frame.channel) : NULL;
        if (status == FRAME_BAD || (channel && !channel_input(channel, &frame)))
            peer_fail(peer, "it broke the protocol");
        else if (frame.type == FRAME_HELLO && field_find(frame.payload, "error", NULL))
            peer_fail(peer, "it speaks another version of the link");
    }
    if (peer_is_open(peer) && peer->conn.ended)
        peer_fail(peer, peer->conn.error ? strerror(peer->conn.error) : "it closed the link");
}

/* A paused node closes nothing, but its gadgets go elsewhere once its key has lapsed. */
static void peer_got_run(void *arg, const struct fault *fault, json_t *run)
{
    struct peer *peer = arg;
    peer->checking = false;
    if (peer_is_open(peer) && !fault && !json_equal(run, json_object_get(peer->holder, "run")))
        peer_close(peer, CLOSE_RESTART, "The gadget's node has stopped.");
    peer_unref(peer);
}

static void peer_tick(void *arg)
{
    struct peer *peer = arg;
    peer->idle_ticks = list_empty(&peer->channels) ? peer->idle_ticks + 1 : 0;
    if (++peer->silent_ticks > SILENT_TICKS_MAX || peer->idle_ticks > IDLE_TICKS_MAX) {
        peer_fail(peer, "it does not answer");
        return;
    }
    timer_start(&peer->tick, TICK_MS, peer_tick, peer);
    if (peer->silent_ticks > 1)
        frame_put(peer_output(peer), FRAME_PING, 0, SPAN(""));
    if (peer->checking)
        return;
    peer->checking = true;
    peer->refs++;
    store_get_run(record_string(peer->holder, "node"), peer_got_run, peer);
}

static void peer_connected(void *arg, const char *problem, int fd, const struct conn_layer *layer)
{
    struct peer *peer = arg;
    if (problem) {
        peer_fail(peer, problem);
        return;
    }
    conn_open(&peer->conn, fd, FRAME_HEADER_SIZE + LINK_FRAME_MAX, peer_input, peer);
    peer->conn.pausable = true;
    peer->conn.layer = *layer;
    buf_put_span(conn_output(&peer->conn), buf_span(&peer->unsent));
    buf_free(&peer->unsent);
}

static void peer_dial(void *arg)
{
    struct peer *peer = arg;
    struct dial_target *target = &peer->target;
    struct span address = span_of(record_string(peer->holder, "link"));
    const char *problem = NULL;
    target->failures = (unsigned)counters.node_link_failures;
    if (span_take_prefix(&address, "unix:"))
        target->path = span_dup(address);
    else if (!address_parse_server(address, SPAN(""), target))
        problem = "it needs COS_NODE_ADDRESS";
    else if (!(target->tls = link_tls_context()))
        problem = "COS_LINK_KEY_FILE is not set here";
    if (problem)
        peer_fail(peer, problem);
    else
        dial_start(&peer->dial, target, peer_connected, peer);
}

static struct peer *peer_new(const json_t *holder)
{
    struct peer *peer = xmalloc(sizeof *peer);
    *peer = (struct peer){ .holder = json_deep_copy(holder), .refs = 1 };
    list_init(&peer->channels);
    list_append(&peers, &peer->link);
    timer_start(&peer->tick, TICK_MS, peer_tick, peer);
    size_t begun = frame_begin(&peer->unsent, FRAME_HELLO, 0);
    field_put_number(&peer->unsent, "min", LINK_VERSION);
    field_put_number(&peer->unsent, "max", LINK_VERSION);
    frame_end(&peer->unsent, begun);
    return peer;
}

static struct peer *peer_find(const json_t *holder)
{
    for (struct list *link = peers.next; link != &peers; link = link->next) {
        struct peer *peer = CONTAINER_OF(link, struct peer, link);
        if (json_equal(json_object_get(peer->holder, "run"), json_object_get(holder, "run")))
            return peer;
    }
    return NULL;
}

void peer_open_session(const json_t *holder, const char *gadget, enum session_kind kind,
                       const json_t *guest, forwarded_cb *done, void *arg)
{
    struct peer *known = peer_find(holder), *peer = known ? known : peer_new(holder);
    do
        peer->last_id = peer->last_id % UINT32_MAX + 1;
    while (idmap_get(&peer->by_id, peer->last_id));
    struct channel *channel = xmalloc(sizeof *channel);
    *channel = (struct channel){
        .end.receive = channel_receive, .peer = peer, .id = peer->last_id, .done = done, .arg = arg
    };
    flow_init(&channel->flow, SIZE_MAX); /* the gadget's node has limited its messages */
    idmap_put(&peer->by_id, channel->id, channel);
    list_append(&peer->channels, &channel->link);
    counters.forwarded_sessions++;

    struct buf *out = peer_output(peer);
    size_t begun = frame_begin(out, FRAME_OPEN, channel->id);
    if (kind == SESSION_COLLECTIONS) {
        field_put(out, "collections", SPAN(""));
        kind = SESSION_SOCKET;
    }
    field_put(out, "forward", span_of(session_kind_names[kind]));
    field_put(out, "gadget", span_of(gadget));
    field_put(out, "node", span_of(record_string(holder, "node")));
    if (guest)
        field_put(out, "user", span_of(record_string(guest, "user")));
    if (json_object_get(guest, "agent"))
        field_put(out, "agent", span_of(record_string(guest, "agent")));
    field_put(out, "upgrade", SPAN(""));
    frame_end(out, begun);
    if (!known)
        task_defer(&peer->start, peer_dial, peer);
}

void peers_drop(uint16_t code, const char *reason)
{
    while (!list_empty(&peers))
        peer_close(CONTAINER_OF(peers.next, struct peer, link), code, reason);
}
