/* What "native:openssl" and "native:pkey" share. */
#ifndef COS_ACTOR_WEB_OPENSSL_H
#define COS_ACTOR_WEB_OPENSSL_H

#include "actor/engine/js.h"

#define BYTES(span) ((const unsigned char *)((span).len ? (span).data : ""))

/* The name of an algorithm or the like, from the runtime's own script. It lasts until the next. */
char *openssl_name(JSValueRef value);

/* The bytes if `ok`, else undefined. Frees `out`. */
JSValueRef openssl_finish(bool ok, struct buf *out);

#endif
