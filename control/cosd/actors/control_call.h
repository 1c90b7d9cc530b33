/* One call from cosd to the control entry of an actor, on a session that lasts for that call. */
#ifndef COS_COSD_ACTORS_CONTROL_CALL_H
#define COS_COSD_ACTORS_CONTROL_CALL_H

#include "cosd/channels/end.h"
#include "data/fault.h"
#include "rpc/port.h"

/* For sessions between cosd and an actor. */
struct rpc_limits control_limits(void);

/* As remote_call(). `session` is a SESSION_CONTROL that has not been joined. */
void control_call(struct end *session, const char *method, json_t *args, uint64_t timeout_ms,
                  value_cb *done, void *arg);

#endif
