/* Making a connection: looking up the name, connecting, and the TLS handshake if there is one. */
#ifndef COS_LOOP_DIAL_H
#define COS_LOOP_DIAL_H

#include <openssl/types.h>

#include "loop/conn.h"

struct dial_target {
    char *path; /* of a Unix socket; or else: */
    char *host, *port;
    unsigned failures; /* picks the next of a host's addresses */

    SSL_CTX *tls;         /* or NULL */
    const char *tls_name; /* what the certificate must name, if not `host` */
};

/* Either `problem`, or `fd` and `layer` for a conn. Without TLS, `fd` may still be connecting. */
typedef void dial_cb(void *arg, const char *problem, int fd, const struct conn_layer *layer);

/* All zeros is an idle one. It may be freed once it is idle again. */
struct dial {
    const struct dial_target *target;
    struct task start;
    uv_getaddrinfo_t *lookup;
    uv_poll_t *poll;
    SSL *ssl;
    dial_cb *done;
    void *arg;
};

/* It has no deadline: the caller cancels it. */
void dial_start(struct dial *dial, const struct dial_target *target, dial_cb *done, void *arg);
void dial_cancel(struct dial *dial); /* harmless if it is idle */

#endif
