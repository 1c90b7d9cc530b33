/* TLS 1.3 for links over TCP, in which each end proves that it holds the same key. */
#ifndef COS_COSD_LINK_LINK_TLS_H
#define COS_COSD_LINK_LINK_TLS_H

#include <openssl/types.h>

/* A bad file ends the program. */
void link_tls_load(const char *key_file);

/* Takes a connected socket, which becomes a link only if its handshake succeeds in time. */
void link_tls_accept(int fd);

/*
 * For loop/dial.h; NULL if there is no key. It trusts no certificate, so a server that offers one
 * instead of the key fails.
 */
SSL_CTX *link_tls_context(void);

#endif
