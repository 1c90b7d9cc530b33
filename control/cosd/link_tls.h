/* TLS 1.3 for links over TCP, in which each end proves that it holds the same key. */
#ifndef COS_COSD_LINK_TLS_H
#define COS_COSD_LINK_TLS_H

#include "loop/conn.h"

/* A bad file ends the program. */
void link_tls_load(const char *key_file);

/* Takes a connected socket, which becomes a link only if its handshake succeeds in time. */
void link_tls_accept(int fd);

/*
 * The client's side. Takes a socket that may still be connecting. `done` is called once, perhaps at
 * once, and takes the socket and the layer's state; or gets -1 and a problem.
 */
typedef void secured_cb(void *arg, int fd, const struct conn_layer *tls, const char *problem);
void link_tls_connect(int fd, secured_cb *done, void *arg);

#endif
