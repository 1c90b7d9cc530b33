/* The gadgets that are running on this node: each is an actor, a lease and its storage. */
#ifndef COS_COSD_ACTORS_RUNNER_H
#define COS_COSD_ACTORS_RUNNER_H

#include "cosd/actors/sessions.h"
#include "data/id.h"
#include "op/op.h"

/* A session_cb joins or discards its session before it returns. */
OP_RESULT(session, struct end);

/*
 * Opens a session on a gadget, which is started if need be. The caller has checked access. The
 * fault is `fault_elsewhere` (store/storage/lease.h) if another node runs it. The session's calls
 * are those of `guest` (kernel/calls/guestbook.h), which it takes, and which may be NULL.
 */
void runner_connect_here(const char *gadget, enum session_kind kind, json_t *guest,
                         session_cb *done, void *arg);

/* Whether it is starting, running or stopping on this node. */
bool runner_is_here(const char *gadget);

/* The version of the code that it is running on this node, or 0. A change of code stops it. */
int64_t runner_version(const char *gadget);

/* The fault of a connection once runners_shut_down() has been called. */
extern const struct fault fault_shutting_down;

struct ring {
    char owner[ID_SIZE]; /* it does not ring if they have been suspended meanwhile */
    uint64_t written;    /* grows by the bytes that the gadget sends to its storage */
};

/*
 * Has a gadget run its alarm if that is due, starting it if need be. `done` gets no session, and is
 * called when the handler or the actor has ended. One at a time for each gadget. The fault is
 * `fault_elsewhere` if that is another node's job. `ring` lasts until then.
 */
void runner_wake_here(const char *gadget, struct ring *ring, session_cb *done, void *arg);

/* Updates `env`, if the gadget is running. */
void runner_set_bindings(const char *gadget, json_t *names);

/* Each ends sessions, after any output that is waiting for a commit. */
void runner_stop(const char *gadget, uint16_t code, const char *reason);
void runners_stop(uint16_t code, const char *reason);

/* Stops those that are running an alarm of a suspended user. It will be tried again. */
void runners_stop_suspended_alarms(void);

/* A new array of those that are running: {id, started, storage, sessions, memory, cpu}. */
json_t *runners_list(void);

/* Acts on a RECALL_GADGET (store/nodes/recall.h). */
void runners_recheck(const json_t *subject);

/* Stops the gadgets whose leases have been taken. */
void runners_verify(void);

/* Stops them all and starts no more. Calls `done` when their commits are in and leases given up. */
void runners_shut_down(value_cb *done, void *arg);
bool runners_are_closing(void);

#endif
