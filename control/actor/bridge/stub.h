/* RpcStub and RpcPromise: a capability as a gadget holds it. Any property is a pipelined path. */
#ifndef COS_ACTOR_BRIDGE_STUB_H
#define COS_ACTOR_BRIDGE_STUB_H

#include "actor/engine/js.h"
#include "rpc/cap.h"

void stub_init(void);

/* The prototype of stubs, or of promises. */
JSValue stub_prototype(bool promise);

/* Takes the reference. It is given up on disposal, or when the stub is collected. */
JSValue stub_new(struct cap *cap);

bool stub_is(JSValueConst value);

/* A new reference to what a stub stands for. NULL, and throws, if it was disposed of. */
struct cap *stub_cap(JSValueConst value);

/* Calls or reads `path` from a stub; fails as a rejected promise. */
struct cap *stub_call(JSValueConst value, struct span path, struct payload *args);

/* `stubs` is what unpack() gave, or undefined. */
void stub_dispose_all(JSValueConst stubs);

/* From now on a call's error has the stack of the place that made the call. It slows each call. */
void stub_keep_call_sites(void);

#endif
