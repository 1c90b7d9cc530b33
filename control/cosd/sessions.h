/* The Cap'n Web sessions on one actor's main socket. Their messages are relayed, never parsed. */
#ifndef COS_COSD_SESSIONS_H
#define COS_COSD_SESSIONS_H

#include "base/idmap.h"
#include "cosd/end.h"
#include "loop/conn.h"

enum session_kind {
    SESSION_SOCKET,
    SESSION_BATCH,
    SESSION_EXPORTS, /* its main interface runs the ExportHandler, and is not the gadget */
};

struct sessions {
    struct conn *conn;
    struct idmap by_id;
    struct list all;
    uint32_t last_id;
    void (*changed)(void *arg); /* a client has sent a frame, or a session has ended */
    void *arg;
};

void sessions_init(struct sessions *sessions, struct conn *conn, void (*changed)(void *arg),
                   void *arg);

/* The end is to be joined or discarded at once. NULL if there are too many. */
struct end *sessions_open(struct sessions *sessions, enum session_kind kind);

/* Takes a PART, MESSAGE, CREDIT or CLOSE from the actor. False if it breaks the protocol. */
bool sessions_input(struct sessions *sessions, const struct frame *frame);

/* Tells every client why it is over, and frees everything. */
void sessions_abort(struct sessions *sessions, uint16_t code, const char *reason);

#endif
