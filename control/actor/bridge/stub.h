/* Script's waits: for a promise's value, or for a stub to break. js/lib/rpc/stub.ts has the rest.
 */
#ifndef COS_ACTOR_BRIDGE_STUB_H
#define COS_ACTOR_BRIDGE_STUB_H

#include "actor/engine/js.h"
#include "rpc/cap.h"

/* Each calls `callback` in a turn of its own, with JSON, its slots, and whether it is an error. */
void stub_await(struct cap *cap, JSValueRef callback);
void stub_watch(struct cap *cap, JSValueRef callback);

#endif
