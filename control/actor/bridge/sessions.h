/* The actor's open sessions. */
#ifndef COS_ACTOR_BRIDGE_SESSIONS_H
#define COS_ACTOR_BRIDGE_SESSIONS_H

#include "rpc/port.h"

void sessions_start(const struct rpc_limits *chosen);

/* The main interface of ordinary sessions, or of cosd's own. Borrowed. */
struct cap *sessions_entry(bool control);

/* For an agent's code: `fields` name the bindings that are gadgets, which take Map and Set. */
void sessions_set_gadgets(struct span fields);

/* Opens a session through cosd, and returns its main interface. */
struct cap *sessions_connect(struct span name);

/* The caller that an OPEN or an ALARM is for; or 0. */
uint16_t sessions_caller(struct span fields);

/* Any frame that belongs to a channel. */
void sessions_input(const struct frame *frame);

/* Handles one message, taking sessions in turn. False if none has one. */
bool sessions_step(void);

/* Writes what the sessions have to say to host_out. True if some can now be stepped again. */
bool sessions_flush(void);

#endif
