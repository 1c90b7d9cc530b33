#include "loop/conn.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "loop/report.h"

enum { READ_MAX = 256 * 1024 };

static uint64_t pause_time = UINT64_MAX;
static struct list paused = LIST_OF(paused);

static void conn_ready(uv_poll_t *poll, int status, int events);

static void conn_watch(struct conn *conn)
{
    bool reading = !conn->ended && conn->in.len < conn->in_max && list_empty(&conn->paused);
    int events =
        (reading ? UV_READABLE : 0) | (conn->out.len && !conn->flush.run ? UV_WRITABLE : 0);
    if (events != conn->events)
        uv_poll_start(conn->poll, events, conn_ready);
    conn->events = events;
}

static void conn_write(struct conn *conn)
{
    if (!conn->out.len)
        return;
    ssize_t sent = conn->layer.state
                       ? conn->layer.write(conn->layer.state, conn->out.data, conn->out.len)
                       : send(conn->fd, conn->out.data, conn->out.len, MSG_NOSIGNAL);
    if (sent >= 0) {
        buf_consume(&conn->out, (size_t)sent);
        buf_trim(&conn->out);
    } else if (errno != EAGAIN && errno != EINTR) {
        /* The reading side reports the end, so that the peer's last words are not lost. */
        conn->error = conn->error ? conn->error : errno;
        buf_free(&conn->out);
        conn_shutdown(conn);
    }
}

static void conn_flush(void *arg)
{
    struct conn *conn = arg;
    size_t before = conn->out.len;
    conn_write(conn);
    conn_watch(conn);
    if (conn->awaiting_drain && conn->out.len < before) {
        conn->awaiting_drain = false;
        conn_resume(conn);
    }
}

void conn_read(struct conn *conn)
{
    /* Shared, so that thousands of quiet peers do not each keep room for a large read. */
    static char landing[READ_MAX];
    if (conn->ended)
        return;
    ssize_t got = conn->layer.state ? conn->layer.read(conn->layer.state, landing, sizeof landing)
                                    : recv(conn->fd, landing, sizeof landing, 0);
    if (got > 0) {
        buf_put(&conn->in, landing, (size_t)got);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        conn->error = got < 0 && !conn->error ? errno : conn->error;
        conn->ended = true;
    }
}

static void conn_deliver(void *arg)
{
    struct conn *conn = arg;
    list_remove(&conn->paused);
    if (conn->pausable && clock_steady() >= pause_time)
        list_append(&paused, &conn->paused);
    else
        conn->input(conn->arg);
    if (!conn_is_open(conn))
        return;
    buf_trim(&conn->in);
    conn_watch(conn);
}

static void conn_ready(uv_poll_t *poll, int status, int events)
{
    struct conn *conn = poll->data;
    if (status < 0) {
        /* libuv has stopped watching. A read or a write finds the cause, after any data. */
        events = conn->events;
        conn->events = 0;
    }
    if (events & UV_WRITABLE)
        conn_output(conn);
    if (events & UV_READABLE) {
        conn_read(conn);
        conn_deliver(conn);
    }
}

void conn_open(struct conn *conn, int fd, size_t in_max, void (*input)(void *arg), void *arg)
{
    *conn = (struct conn){ .fd = fd, .in_max = in_max, .input = input, .arg = arg };
    list_init(&conn->paused);
    conn->poll = xmalloc(sizeof *conn->poll);
    int error = uv_poll_init(uv_default_loop(), conn->poll, fd);
    if (error)
        report_fatal("cannot watch a socket: %s", uv_strerror(error));
    conn->poll->data = conn;
    conn_watch(conn);
}

void conn_close(struct conn *conn)
{
    if (!conn_is_open(conn))
        return;
    conn_write(conn);
    task_cancel(&conn->flush);
    task_cancel(&conn->resume);
    list_remove(&conn->paused);
    loop_free_handle(conn->poll);
    if (conn->layer.state)
        conn->layer.release(conn->layer.state);
    close(conn->fd);
    /* The frame being handled may point into it. */
    if (conn->in.data)
        loop_free_later(conn->in.data - conn->in.consumed);
    buf_free(&conn->out);
    *conn = (struct conn){ 0 };
}

struct buf *conn_output(struct conn *conn)
{
    task_defer_write(&conn->flush, conn_flush, conn);
    return &conn->out;
}

void conn_resume(struct conn *conn)
{
    if (conn_is_open(conn))
        task_defer(&conn->resume, conn_deliver, conn);
}

void conn_resume_after_write(struct conn *conn)
{
    conn->awaiting_drain = true;
}

void conns_pause_at(uint64_t time)
{
    pause_time = time;
    for (struct list *link; clock_steady() < time && (link = list_shift(&paused));)
        conn_resume(CONTAINER_OF(link, struct conn, paused));
}

void conn_shutdown(struct conn *conn)
{
    shutdown(conn->fd, SHUT_RDWR);
}
