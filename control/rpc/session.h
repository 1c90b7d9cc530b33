/*
 * The Cap'n Web protocol for one peer: its import and export tables, and the messages that change
 * them. Only port.c uses it, and gives it a channel.
 */
#ifndef COS_RPC_SESSION_H
#define COS_RPC_SESSION_H

#include "base/idmap.h"
#include "rpc/expr.h"
#include "rpc/port.h"

struct rpc_session {
    unsigned refs;
    struct scope scope;
    bool batch, hears_callers, tells_callers;
    struct callers theirs, ours; /* of the calls from now on, each way */
    void (*wake)(void *arg);
    void *arg;
    void (*withheld)(const struct payload *error, bool answer);

    struct idmap exports, imports;
    int64_t pushes_received, pushes_sent, last_export;
    size_t owed;           /* answers and streams that the peer is still waiting for */
    size_t awaited;        /* our calls that it has yet to answer */
    struct payload *ended; /* why, once it has; nothing is added to the outbox after that */
    struct buf outbox;     /* messages, each ended by a newline, which none contains */
};

struct rpc_session *rpc_session_new(const struct port_config *config);
void rpc_session_unref(struct rpc_session *session);

/* The peer's main interface: a new reference. */
struct cap *rpc_session_remote(struct rpc_session *session);

/* Handles any bytes as one message. False if it broke the protocol, which aborts the session. */
bool rpc_session_receive(struct rpc_session *session, struct span message);

/* No more messages can be received, so what waits for one fails. Answers still go out. */
void rpc_session_input_ended(struct rpc_session *session);

/* Each takes `why`, and does nothing to a session that has ended. Only abort tells the peer. */
void rpc_session_end(struct rpc_session *session, struct payload *why);
void rpc_session_abort(struct rpc_session *session, struct payload *why);

#endif
