/* Reaches a gadget on whichever node runs it. If none does, it is started here. */
#ifndef COS_COSD_NODES_LOCATE_H
#define COS_COSD_NODES_LOCATE_H

#include "cosd/actors/runner.h"

/* Opens a session on it, as runner_connect_here() does. */
void locate_connect(const char *gadget, enum session_kind kind, json_t *guest, session_cb *done,
                    void *arg);

/* If not, look for the lease's holder first: trying here forks an actor, which may be wasted. */
bool locate_is_likely_here(const char *gadget);

#endif
