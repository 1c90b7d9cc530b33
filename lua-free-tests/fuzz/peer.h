/* The other end of one of cosd's sockets, and an object for its sessions to call. */
#ifndef COS_FUZZ_PEER_H
#define COS_FUZZ_PEER_H

#include "cosd/channels/port_end.h"

extern const struct rpc_limits peer_limits;

/* Starts cosd's loop, with small limits. */
void peer_init(void);

/* Turns the loop until it has nothing left to do. */
void peer_settle(void);

/* Writes `bytes` in two parts, turning the loop after each. */
void peer_send(int fd, struct span bytes);

/* "echo" returns its arguments, "make" another such object, and "call" calls what it is given. */
struct cap *peer_new_object(void);

/* Objects that have not been disposed of. */
extern int peer_objects;

/* An end whose main interface is such an object. `remote` is as for port_end_new(). */
struct end *peer_new_end(bool batch, struct cap **remote);

#endif
