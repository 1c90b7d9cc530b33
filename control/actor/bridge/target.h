/* JavaScript objects as capabilities. js/lib/rpc/target.ts says what a caller can reach. */
#ifndef COS_ACTOR_BRIDGE_TARGET_H
#define COS_ACTOR_BRIDGE_TARGET_H

#include "actor/engine/js.h"
#include "rpc/cap.h"

/*
 * CAP_OBJECT: an RpcTarget, or a function to be called with `owner` as `this`; its
 * [Symbol.dispose] runs when the last reference goes. Otherwise a stream, or a Blob as a readable.
 */
struct cap *target_new(enum cap_kind kind, JSValueRef object, JSValueRef owner);

/* An object of the runtime's own that only buffers, so that its calls pass the input gate. */
struct cap *target_new_ungated(enum cap_kind kind, JSValueRef object);

/* One of the gadget's entry points. Calls must be kept from it until its object is set. */
struct cap *target_new_entry(void);
void target_set_entry(struct cap *entry, JSValueRef object);

/* The stream or Blob behind a CAP_READABLE, which from now on is the receiver's to cancel. */
JSValueRef target_take_stream(struct cap *readable);

#endif
