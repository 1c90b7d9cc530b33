/* The actor's open sessions, and native:rpc. */
#ifndef COS_ACTOR_BRIDGE_SESSIONS_H
#define COS_ACTOR_BRIDGE_SESSIONS_H

#include "actor/engine/library.h"
#include "rpc/port.h"

extern const struct native rpc_native;

void sessions_start(const struct rpc_limits *chosen);

/* Any frame that belongs to a channel. */
void sessions_input(const struct frame *frame);

/* Handles one message, taking sessions in turn. False if none has one. */
bool sessions_step(void);

/* Writes what the sessions have to say to host_out. True if some can now be stepped again. */
bool sessions_flush(void);

#endif
