#include "actor/bridge/sessions.h"

#include <stdlib.h>

#include "actor/bridge/streams.h"
#include "actor/bridge/target.h"
#include "actor/bridge/values.h"
#include "actor/process/host.h"
#include "base/idmap.h"

struct session {
    uint32_t id;
    struct port *port;
    struct list readable, writable, behind;
};

static struct idmap sessions;
static struct list readable = LIST_OF(readable), writable = LIST_OF(writable);
static struct list behind = LIST_OF(behind); /* those whose output waits for credit */
static struct rpc_limits limits;

struct cap *sessions_entry(bool control)
{
    static struct cap *entries[2];
    if (!entries[control])
        entries[control] = target_new_entry();
    return entries[control];
}

static void enlist(struct list *head, struct list *link)
{
    if (list_empty(link))
        list_append(head, link);
}

static void wake(void *arg)
{
    struct session *session = arg;
    enlist(&writable, &session->writable);
}

static struct session *session_open(uint32_t id, struct cap *main, bool batch)
{
    struct session *session = xmalloc(sizeof *session);
    session->id = id;
    list_init(&session->readable);
    list_init(&session->writable);
    list_init(&session->behind);
    session->port = port_new(&(struct port_config){
        .channel = id,
        .main = main,
        .limits = &limits,
        .streams = &incoming_streams,
        .batch = batch,
        .wake = wake,
        .arg = session,
    });
    idmap_put(&sessions, id, session);
    return session;
}

struct cap *sessions_connect(struct span name)
{
    static uint32_t next_id = CHANNEL_OF_ACTOR;
    size_t begun = frame_begin(&host_out, FRAME_OPEN, next_id);
    field_put(&host_out, "name", name);
    frame_end(&host_out, begun);
    return port_remote(session_open(next_id++, NULL, false)->port);
}

static void session_free(struct session *session)
{
    port_free(session->port);
    idmap_remove(&sessions, session->id);
    list_remove(&session->readable);
    list_remove(&session->writable);
    list_remove(&session->behind);
    free(session);
}

void sessions_input(const struct frame *frame)
{
    struct session *session = idmap_get(&sessions, frame->channel);
    if (session) {
        port_input(session->port, frame);
        enlist(&readable, &session->readable);
    } else if (frame->type == FRAME_OPEN) {
        bool control = field_find(frame->payload, "entry", NULL);
        session_open(frame->channel, sessions_entry(control),
                     field_find(frame->payload, "batch", NULL));
    }
}

bool sessions_step(void)
{
    for (struct list *link; (link = list_shift(&readable));) {
        if (port_step(CONTAINER_OF(link, struct session, readable)->port)) {
            list_append(&readable, link);
            return true;
        }
    }
    return false;
}

/* Clients that stop reading must not, together, run the gadget out of memory. */
static void drop_furthest_behind(void)
{
    struct port *furthest = NULL;
    size_t total = 0;
    for (struct list *link = behind.next; link != &behind; link = link->next) {
        struct port *port = CONTAINER_OF(link, struct session, behind)->port;
        total += port_backlog(port);
        if (!furthest || port_backlog(port) > port_backlog(furthest))
            furthest = port;
    }
    if (furthest && total > limits.memory / 4 * 3)
        port_abort(furthest, CLOSE_POLICY, "This client fell too far behind in reading.");
}

bool sessions_flush(void)
{
    for (struct list *link; (link = list_shift(&writable));) {
        struct session *session = CONTAINER_OF(link, struct session, writable);
        bool was_behind = port_backlog(session->port) > CHANNEL_WINDOW;
        if (port_flush(session->port, &host_out)) {
            session_free(session);
            continue;
        }
        if (was_behind)
            enlist(&readable, &session->readable);
        list_remove(&session->behind);
        if (port_backlog(session->port))
            list_append(&behind, &session->behind);
        if (host_out.len > CHANNEL_WINDOW)
            host_flush();
    }
    drop_furthest_behind();
    bool busy = cap_run();
    return busy || !list_empty(&readable) || !list_empty(&writable);
}

void sessions_start(const struct rpc_limits *chosen)
{
    limits = *chosen;
    pack_depth_limit = limits.depth;
    pack_size_limit = limits.message;
}
