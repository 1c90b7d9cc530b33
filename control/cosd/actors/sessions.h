/* The Cap'n Web sessions on one actor's main socket. Their messages are relayed, never parsed. */
#ifndef COS_COSD_ACTORS_SESSIONS_H
#define COS_COSD_ACTORS_SESSIONS_H

#include "base/idmap.h"
#include "cosd/channels/end.h"
#include "loop/conn.h"

enum session_kind {
    SESSION_SOCKET,
    SESSION_BATCH,
    SESSION_CONTROL,     /* cosd's own: to a gadget's ExportHandler, or a gatekeeper's methods */
    SESSION_BINDING,     /* a gadget's to a gatekeeper, on which it says whose each call is */
    SESSION_COLLECTIONS, /* a socket that also carries Map and Set: an agent's code, or cosctl */
};

struct sessions {
    struct conn *conn;
    struct idmap by_id;
    struct list all;
    uint32_t last_id;
    size_t outgoing;            /* how many of them the actor opened */
    void (*changed)(void *arg); /* a client has sent a frame, or a session has ended */
    void *arg;
};

void sessions_init(struct sessions *sessions, struct conn *conn, void (*changed)(void *arg),
                   void *arg);

/* The end is to be joined or discarded at once. NULL if there are too many. */
struct end *sessions_open(struct sessions *sessions, enum session_kind kind, uint16_t caller);

/*
 * Takes an OPEN from the actor. The end is for session_join() or session_turn_away(), or is NULL.
 */
struct end *sessions_accept(struct sessions *sessions, const struct frame *open);

/*
 * Each lets go of an end that sessions_accept() gave, at any later time. If the session has closed
 * meanwhile, `other` is discarded.
 */
void session_join(struct end *session, struct end *other);
void session_turn_away(struct end *session, const char *reason);

/* Takes a PART, MESSAGE, CREDIT or CLOSE from the actor. False if it breaks the protocol. */
bool sessions_input(struct sessions *sessions, const struct frame *frame);

/* Tells every client why it is over, and frees everything. */
void sessions_abort(struct sessions *sessions, uint16_t code, const char *reason);

#endif
