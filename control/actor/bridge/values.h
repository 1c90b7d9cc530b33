/* Between JavaScript values and payloads: pack.c goes one way, unpack.c the other. */
#ifndef COS_ACTOR_BRIDGE_VALUES_H
#define COS_ACTOR_BRIDGE_VALUES_H

#include "actor/engine/js.h"
#include "rpc/cap.h"

/* How deeply a packed value may nest, and how many bytes it may take. */
extern size_t pack_depth_limit, pack_size_limit;

/*
 * Each copies data, and passes functions, RpcTargets, stubs and streams by reference. NULL if it
 * threw. A function that is the whole value will be called with `owner` as `this`.
 */
struct payload *pack(JSValueConst value, JSValueConst owner);
struct payload *pack_arguments(int argc, JSValueConst *argv);

/* What was thrown, as an error for a rejection. Never fails. */
struct payload *pack_thrown(JSValueConst thrown);

/*
 * `payload` must hold no promise. If it holds stubs, *stubs becomes an array of them, for
 * stub_dispose_all(); the caller frees it even if this throws. `stubs` may be NULL.
 */
JSValue unpack(const struct payload *payload, JSValue *stubs);

#endif
