/*
 * One Cap'n Web session on one channel (docs/protocol.md): it joins pieces into messages, keeps the
 * credit both ways, and splits HTTP batches. It does no I/O. Its owner feeds it frames, steps it,
 * calls cap_run(), and flushes it.
 */
#ifndef COS_RPC_PORT_H
#define COS_RPC_PORT_H

#include "base/frame.h"
#include "rpc/callers.h"
#include "rpc/cap.h"
#include "rpc/meter.h"

struct port_config {
    uint32_t channel;
    struct cap *main;                  /* what the peer may call; borrowed; may be NULL */
    const struct rpc_limits *limits;   /* copied */
    const struct rpc_streams *streams; /* may be NULL */
    bool batch;                        /* one message in, one out, then CLOSE */
    void (*wake)(void *arg);           /* there is something to flush; do it later, not from here */
    void *arg;

    bool collections; /* the peer is one of our own programs, and has Map and Set */
    /* Hears that one was kept from another peer, in an answer or else in a call. May be NULL. */
    void (*withheld)(const struct payload *error, bool answer);

    uint16_t caller;    /* whose the peer's calls are; or 0 */
    bool hears_callers; /* the peer says that instead */
    bool tells_callers; /* we say whose ours are */
};

struct port *port_new(const struct port_config *config);

/* Breaks the peer's stubs and lets go of ours. Calls that were received still run. */
void port_free(struct port *port);

/* The peer's main interface: a new reference. */
struct cap *port_remote(struct port *port);

/* Queues a PART, MESSAGE or CLOSE, or applies a CREDIT. */
void port_input(struct port *port, const struct frame *frame);

/*
 * Handles one queued message. False if there is none, or while too much output is waiting for
 * credit; try again after the next input or flush.
 */
bool port_step(struct port *port);

/* Ends the session from this side: the peer gets `reason` as an abort message, then CLOSE. */
void port_abort(struct port *port, uint16_t code, const char *reason);

/* The same, but what waits for credit is thrown away. */
void port_drop(struct port *port, uint16_t code, const char *reason);

/* Appends the frames that credit allows. True once the channel has closed: free the port. */
bool port_flush(struct port *port, struct buf *out);

/* Bytes waiting for credit. */
size_t port_backlog(const struct port *port);

/* The memory that they may take after one more message. A broadcast grows many ports at once. */
size_t port_backlog_memory(const struct port *port);

/* Bytes of a message, or of a batch, that the next step may have to evaluate. */
size_t port_unevaluated(const struct port *port);

/* Calls that the peer has yet to answer. */
size_t port_awaited(const struct port *port);

#endif
