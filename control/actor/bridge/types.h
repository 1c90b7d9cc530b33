/* Tells JavaScript values apart as RPC needs to, by means that a gadget cannot redefine. */
#ifndef COS_ACTOR_BRIDGE_TYPES_H
#define COS_ACTOR_BRIDGE_TYPES_H

#include "actor/engine/js.h"

/* A Proxy can make a chain of prototypes endless. */
enum { PROTOTYPES_MAX = 256 };

enum object_type {
    TYPE_PLAIN,
    TYPE_ARRAY,
    TYPE_FUNCTION,
    TYPE_TARGET, /* an RpcTarget */
    TYPE_STUB,
    TYPE_DATE,
    TYPE_BYTES,
    TYPE_ERROR,
    TYPE_OTHER,
};

/* Taken before any gadget runs. */
extern struct intrinsics {
    JSValue object_prototype, error_prototype, target_prototype;
    JSValue date_get_time, big_int;
    JSAtom then, to_json, length, dispose;
    JSClassID proxy_class;
} intrinsics;

void types_init(void);

/* True if both are one object. */
bool type_same(JSValueConst a, JSValueConst b);

/* `object` must be an object. A Proxy's traps may run; what they throw is dropped. */
enum object_type type_of(JSValueConst object);

/* Of TYPE_BYTES: its class's name, as the wire has it. */
const char *type_bytes_name(JSValueConst object);

/* A buffer or view of the class with that name, over a copy of `bytes`; or throws. */
JSValue type_new_bytes(struct span name, struct span bytes);

/* A name that a peer may neither call nor set, since the language gives it to every object. */
bool type_is_reserved(JSAtom name);

#endif
