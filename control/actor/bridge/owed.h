/* A result that script owes. Its handle is all that keeps it: if that is collected, it fails. */
#ifndef COS_ACTOR_BRIDGE_OWED_H
#define COS_ACTOR_BRIDGE_OWED_H

#include "actor/engine/errands.h"
#include "actor/engine/js.h"
#include "rpc/cap.h"

/* Takes `result` and `args`, and closes `errand` at the end. The last two may be NULL. */
JSValueRef owed_new(struct cap *result, struct payload *args, struct errand *errand);

/* As unpack_slots(), of the arguments; once. These two throw if the call has finished. */
JSValueRef owed_take_slots(JSValueRef handle);

/* Takes `value`. */
JSValueRef owed_finish(JSValueRef handle, struct payload *value, bool failed);

#endif
