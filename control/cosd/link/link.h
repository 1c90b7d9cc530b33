/* The server's side of the link (docs/protocol.md), for nginx and for cosctl. */
#ifndef COS_COSD_LINK_LINK_H
#define COS_COSD_LINK_LINK_H

#include "cosd/channels/request.h"
#include "loop/conn.h"

/* Before any link is accepted. `serve` answers each request, now or later. */
void links_serve(void (*serve)(struct request *request));

/* Each takes a connected socket. Whoever reached the operator's socket is the operator. */
void link_accept(int fd);
void link_accept_operator(int fd);
void link_accept_secured(int fd, const struct conn_layer *tls); /* and takes its state */

#endif
