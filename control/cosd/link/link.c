#include "cosd/link/link.h"

#include <unistd.h>

#include "loop/counters.h"
#include "loop/report.h"

enum {
    LINKS_MAX = 1024,
    CHANNELS_MAX = 65536,
    HELLO_WAIT_MS = 30 * 1000,
    /* Past this much unsent output, the peer's frames wait. Credit bounds what can still be added.
     */
    OUTPUT_PAUSE = 16 * 1024 * 1024,
};

struct link {
    struct channels channels;
    bool greeted;
    struct timer hello;
};

static void (*serve_request)(struct request *request);

void links_serve(void (*serve)(struct request *request))
{
    serve_request = serve;
}

static void link_close(struct link *link, const char *problem)
{
    if (problem)
        report("closed a link: %s", problem);
    requests_drop(&link->channels);
    conn_close(&link->channels.conn);
    timer_stop(&link->hello);
    counters.links--;
    loop_free_later(link);
}

/* These return NULL, or why the link must end. */

static const char *link_hello(struct link *link, const struct frame *frame)
{
    uint64_t min, max;
    if (frame->type != FRAME_HELLO || frame->channel ||
        !field_find_number(frame->payload, "min", &min) ||
        !field_find_number(frame->payload, "max", &max))
        return "it did not begin with HELLO";
    link->greeted = min <= LINK_VERSION && LINK_VERSION <= max;
    const char *problem = link->greeted ? NULL : "this cosd speaks only version 1 of the link";
    struct buf *out = conn_output(&link->channels.conn);
    size_t begun = frame_begin(out, FRAME_HELLO, 0);
    if (problem)
        field_put(out, "error", span_of(problem));
    else
        field_put_number(out, "version", LINK_VERSION);
    frame_end(out, begun);
    timer_stop(&link->hello);
    return problem;
}

static const char *link_open(struct link *link, const struct frame *frame)
{
    struct span fields = frame->payload, name, value;
    while (field_take(&fields, &name, &value))
        continue;
    if (fields.len || !frame->channel || idmap_get(&link->channels.requests, frame->channel))
        return "it sent a malformed OPEN";
    struct request *request = request_open(&link->channels, frame);
    if (link->channels.requests.count > CHANNELS_MAX)
        request_refuse(request, 503, "Too many connections are open.");
    else
        serve_request(request);
    return NULL;
}

static const char *link_frame(struct link *link, const struct frame *frame)
{
    if (!link->greeted)
        return link_hello(link, frame);
    struct request *request;
    switch (frame->type) {
    case FRAME_PING:
        frame_put(conn_output(&link->channels.conn), FRAME_PONG, 0, frame->payload);
        return NULL;
    case FRAME_OPEN:
        return link_open(link, frame);
    case FRAME_PART:
    case FRAME_MESSAGE:
    case FRAME_CREDIT:
    case FRAME_CLOSE:
        request = idmap_get(&link->channels.requests, frame->channel);
        return !request || request_input(request, frame) ? NULL : "it broke a channel's rules";
    default:
        return NULL;
    }
}

static void link_input(void *arg)
{
    struct link *link = arg;
    struct conn *conn = &link->channels.conn;
    const char *problem = NULL;
    while (!problem) {
        if (conn->out.len > OUTPUT_PAUSE) {
            conn_resume_after_write(conn);
            return;
        }
        struct frame frame;
        enum frame_status status = frame_take(&conn->in, LINK_FRAME_MAX, &frame);
        if (status == FRAME_MORE)
            break;
        problem = status == FRAME_OK ? link_frame(link, &frame) : "it sent an oversized frame";
    }
    if (problem || conn->ended)
        link_close(link, problem);
}

static void link_hello_late(void *arg)
{
    link_close(arg, "it sent no HELLO");
}

/* NULL if it is refused. */
static struct link *link_new(int fd, bool operator_socket)
{
    if (counters.links == LINKS_MAX) {
        report("refused a link: %d are open", LINKS_MAX);
        close(fd);
        return NULL;
    }
    counters.links++;
    struct link *link = xcalloc(1, sizeof *link);
    link->channels.operator_socket = operator_socket;
    conn_open(&link->channels.conn, fd, FRAME_HEADER_SIZE + LINK_FRAME_MAX, link_input, link);
    link->channels.conn.pausable = !operator_socket;
    timer_start(&link->hello, HELLO_WAIT_MS, link_hello_late, link);
    return link;
}

void link_accept(int fd)
{
    link_new(fd, false);
}

void link_accept_secured(int fd, const struct conn_layer *tls)
{
    struct link *link = link_new(fd, false);
    if (link)
        link->channels.conn.layer = *tls;
    else
        tls->release(tls->state);
}

void link_accept_operator(int fd)
{
    link_new(fd, true);
}
