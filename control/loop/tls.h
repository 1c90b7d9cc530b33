/* TLS on a conn, once the handshake is done. */
#ifndef COS_LOOP_TLS_H
#define COS_LOOP_TLS_H

#include <openssl/types.h>

#include "loop/conn.h"

/* Sets what tls_layer() relies on. */
void tls_prepare(SSL_CTX *context);

/* Takes `ssl`. Every end of the stream is reported as EPROTO. */
struct conn_layer tls_layer(SSL *ssl);

/* Why such a layer's stream ended, if TLS gave a reason; otherwise NULL. */
const char *tls_end_reason(const struct conn_layer *layer);

#endif
