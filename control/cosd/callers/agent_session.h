/* A session from an agent's snippet to one of its gadgets. It lasts no longer than its pass. */
#ifndef COS_COSD_CALLERS_AGENT_SESSION_H
#define COS_COSD_CALLERS_AGENT_SESSION_H

#include "cosd/channels/end.h"
#include "kernel/core/principal.h"

/* Joins or refuses a session that the snippet's actor has opened, checking access first. */
void agent_session_connect(struct principal *agent, const char *gadget, struct end *session);

#endif
