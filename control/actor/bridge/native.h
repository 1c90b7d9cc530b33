/* native:rpc, typed in js/native/rpc.d.ts. */
#ifndef COS_ACTOR_BRIDGE_NATIVE_H
#define COS_ACTOR_BRIDGE_NATIVE_H

#include "actor/engine/library.h"

extern const struct native rpc_native;

#endif
