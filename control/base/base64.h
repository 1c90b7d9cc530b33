/* Base64 without OpenSSL, which an actor must not have to start just to pass bytes. */
#ifndef COS_BASE_BASE64_H
#define COS_BASE_BASE64_H

#include "base/buf.h"

/* The standard alphabet, with no padding. */
void base64_encode(struct buf *out, struct span bytes);

/* The standard alphabet; padding is optional. On failure `out` is as it was. */
bool base64_decode(struct buf *out, struct span text);

/* The same with the alphabet for URLs, as OAuth has it. Decoding refuses an empty text. */
void base64url_encode(struct buf *out, struct span bytes);
bool base64url_decode(struct buf *out, struct span text);

#endif
