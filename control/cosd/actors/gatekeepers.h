/*
 * The gatekeepers that are running on this node: one actor for each binding in use, with no storage
 * and no lease. Stopping one loses nothing.
 */
#ifndef COS_COSD_ACTORS_GATEKEEPERS_H
#define COS_COSD_ACTORS_GATEKEEPERS_H

#include "cosd/channels/end.h"
#include "data/fault.h"
#include "kernel/core/kernel.h"

/*
 * Joins or refuses a session that an actor has opened to `env[name]`. All its calls are those of
 * `guest`, which it takes; with NULL, the actor says whose each is.
 */
void gatekeeper_connect(const char *gadget, struct span name, json_t *guest, struct end *session);

/* As kernel/core/kernel.h describes them. */
void gatekeeper_call(const struct binding *binding, struct inquiry *inquiry, const char *method,
                     json_t *args, uint64_t timeout_ms, value_cb *done, void *arg);
void gatekeepers_stop(enum gatekeeper_choice by, const char *id, const char *reason);

#endif
