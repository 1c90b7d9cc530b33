/* An end at which cosd itself speaks Cap'n Web: to a client of its API, or to an actor. */
#ifndef COS_COSD_CHANNELS_PORT_END_H
#define COS_COSD_CHANNELS_PORT_END_H

#include "cosd/channels/end.h"
#include "rpc/port.h"

/* For `limits.syntax`. It is room for more values than anything in cosd takes. */
enum { SYNTAX_MAX = 512 * 1024 };

struct port_end_config {
    struct cap *main; /* what the peer may call; borrowed; may be NULL */
    const struct rpc_limits *limits;
    bool batch, hears_callers;
    void (*closed)(void *arg); /* may be NULL */
    void *arg;
};

/*
 * Join or discard it in this turn. It lasts until its channel closes. `remote`, unless NULL, gets a
 * reference to the peer's main interface.
 */
struct end *port_end_new(const struct port_end_config *config, struct cap **remote);

/* Ends the session of one that has not closed. `closed` is then not called. */
void port_end_close(struct end *end);

#endif
