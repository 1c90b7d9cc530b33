/* A stream socket with a queue each way, read once and written once per turn of the loop. */
#ifndef COS_LOOP_CONN_H
#define COS_LOOP_CONN_H

#include "base/buf.h"
#include "loop/loop.h"

/* Stands between the queues and the socket, as TLS does. It answers like recv() and send(). */
struct conn_layer {
    void *state;
    ssize_t (*read)(void *state, char *bytes, size_t len);
    ssize_t (*write)(void *state, const char *bytes, size_t len);
    void (*release)(void *state);
};

/* All zeros is a closed one. Its memory must outlast the turn in which it is closed. */
struct conn {
    struct buf in;  /* the owner consumes it, or leaves it to hold the peer back */
    struct buf out; /* the owner bounds it */
    bool ended;     /* nothing more will be added to `in` */
    int error;      /* an errno value, if the end was not orderly */

    struct conn_layer layer; /* the owner may set it just after conn_open() */
    bool pausable;           /* and this: see conns_pause_at() */

    int fd, events;
    uv_poll_t *poll;
    size_t in_max;
    bool awaiting_drain;
    struct list paused; /* in no list unless it is */
    struct task flush, resume;
    void (*input)(void *arg);
    void *arg;
};

/*
 * Takes `fd`, which may still be connecting. Calls `input` when `in` has grown or `ended` is set,
 * and does not read while `in` holds `in_max` bytes or more.
 */
void conn_open(struct conn *conn, int fd, size_t in_max, void (*input)(void *arg), void *arg);

/* Writes what the socket will take at once, and drops the rest. Harmless if already closed. */
void conn_close(struct conn *conn);

static inline bool conn_is_open(const struct conn *conn)
{
    return conn->poll != NULL;
}

/* The queue to append to; it is sent at the end of the turn. */
struct buf *conn_output(struct conn *conn);

/* For an owner that left input unread: calls `input` again soon, or after the next write. */
void conn_resume(struct conn *conn);
void conn_resume_after_write(struct conn *conn);

/*
 * From that time by clock_steady(), until this is called with a later one, `input` is not called
 * for those that are `pausable`. The clock is looked at after each read, so however long the
 * process was stopped, nothing that arrived after that time gets through.
 */
void conns_pause_at(uint64_t time);

/* Reads now, without calling `input`. */
void conn_read(struct conn *conn);

/* What the peer has already sent still arrives, followed by the end. */
void conn_shutdown(struct conn *conn);

#endif
