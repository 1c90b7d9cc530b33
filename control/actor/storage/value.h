/* Reads the encoding of docs/values.md. js/lib/values/encode.ts writes it. */
#ifndef COS_ACTOR_STORAGE_VALUE_H
#define COS_ACTOR_STORAGE_VALUE_H

#include "actor/engine/js.h"

/* `bytes` may be anything at all, and are not read once script runs. Throws if they are damaged. */
JSValueRef value_decode(struct span bytes);

/* Appends the value if it is sound and JSON can say it, which is far quicker to make values of. */
bool value_put_json(struct buf *json, struct span bytes);

/* Appends JSON that gives exactly `number`; for NaN, null. */
void value_put_number(struct buf *json, double number);

#endif
