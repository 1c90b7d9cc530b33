#include "actor/bridge/sessions.h"

#include <stdlib.h>

#include "actor/bridge/streams.h"
#include "actor/bridge/target.h"
#include "actor/bridge/values.h"
#include "actor/engine/errands.h"
#include "actor/process/host.h"
#include "base/idmap.h"

enum { CALL_WEIGHT = 2048 }; /* about what a call's promises and handlers take */

/* What a peer makes the actor keep: memory for output that waits, and calls that it has not
 * answered. */
struct debt {
    size_t output, calls;
};

struct session {
    uint32_t id;
    struct port *port;
    struct debt debt; /* at its last flush */
    struct list readable, writable;
};

static struct idmap sessions;
static struct list readable = LIST_OF(readable), writable = LIST_OF(writable);
static struct debt debts;
static struct rpc_limits limits;
static struct buf gadgets; /* a field for each binding that is one */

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
    if (session->id >= CHANNEL_OF_ACTOR)
        errand_used_binding();
}

uint16_t sessions_caller(struct span fields)
{
    uint64_t number = 0;
    field_find_number(fields, "caller", &number);
    return (uint16_t)number;
}

static void log_withheld(const struct payload *error, bool answer)
{
    char *message = payload_message(error);
    char *text = xasprintf("A call %s: TypeError: %s", answer ? "failed" : "was not sent", message);
    host_log("error", span_of(text));
    free(text);
    free(message);
}

/* `fields` are those of cosd's OPEN, if there was one. */
static struct session *session_open(uint32_t id, struct cap *main, struct span fields,
                                    bool collections)
{
    struct session *session = xmalloc(sizeof *session);
    *session = (struct session){ .id = id };
    list_init(&session->readable);
    list_init(&session->writable);
    session->port = port_new(&(struct port_config){
        .channel = id,
        .main = main,
        .limits = &limits,
        .streams = &incoming_streams,
        .batch = field_find(fields, "batch", NULL),
        .wake = wake,
        .arg = session,
        .collections = collections,
        .withheld = log_withheld,
        .caller = sessions_caller(fields),
        .hears_callers = field_find(fields, "callers", NULL),
        .tells_callers = id >= CHANNEL_OF_ACTOR,
    });
    idmap_put(&sessions, id, session);
    return session;
}

void sessions_set_gadgets(struct span fields)
{
    buf_put_span(&gadgets, fields);
}

struct cap *sessions_connect(struct span name)
{
    static uint32_t next_id = CHANNEL_OF_ACTOR;
    size_t begun = frame_begin(&host_out, FRAME_OPEN, next_id);
    field_put(&host_out, "name", name);
    frame_end(&host_out, begun);
    char *key = span_dup(name);
    bool to_gadget = field_find(buf_span(&gadgets), key, NULL);
    free(key);
    return port_remote(session_open(next_id++, NULL, SPAN(""), to_gadget)->port);
}

/* A binding is not blamed for the calls that the gadget makes on it. */
static struct debt debt_of(const struct session *session)
{
    const struct port *port = session->port;
    return (struct debt){ port_backlog(port) ? port_backlog_memory(port) : 0,
                          session->id < CHANNEL_OF_ACTOR ? port_awaited(port) : 0 };
}

static void set_debt(struct session *session, struct debt debt)
{
    debts.output += debt.output - session->debt.output;
    debts.calls += debt.calls - session->debt.calls;
    session->debt = debt;
}

static void session_free(struct session *session)
{
    port_free(session->port);
    idmap_remove(&sessions, session->id);
    list_remove(&session->readable);
    list_remove(&session->writable);
    set_debt(session, (struct debt){ 0 });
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
        session_open(frame->channel, sessions_entry(control), frame->payload,
                     field_find(frame->payload, "collections", NULL));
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

static size_t weight(struct debt debt)
{
    return debt.output + debt.calls * CALL_WEIGHT;
}

/* Clients that stop reading or answering must not, together, run the gadget out of memory. */
static void drop_furthest_behind(void)
{
    while (debts.output > limits.memory / 4 * 3 || weight(debts) > limits.memory / 4 * 5) {
        struct session *furthest = NULL;
        size_t position = 0;
        for (struct session *session; (session = idmap_next(&sessions, &position));)
            if (!furthest || weight(session->debt) > weight(furthest->debt))
                furthest = session;
        if (!furthest)
            return;
        set_debt(furthest, (struct debt){ 0 });
        port_drop(furthest->port, CLOSE_POLICY, "This client fell too far behind in reading.");
    }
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
        set_debt(session, debt_of(session));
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
    pack_limits = (struct pack_limits){ (double)limits.depth, (double)limits.message };
}
