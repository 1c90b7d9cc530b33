/* Structured-clone values as bytes, in the encoding of docs/values.md. */
#ifndef COS_ACTOR_STORAGE_VALUE_H
#define COS_ACTOR_STORAGE_VALUE_H

#include "actor/engine/js.h"

/* Appends `value`, or throws and returns false. It runs getters, and so any script. */
bool value_encode(struct buf *out, JSValueConst value);

/* `bytes` may be anything at all, but must stay valid while script runs. Throws if damaged. */
JSValue value_decode(struct span bytes);

#endif
