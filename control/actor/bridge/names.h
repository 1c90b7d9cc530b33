/* Property names, between the wire and QuickJS. The same few recur, so recent ones are kept. */
#ifndef COS_ACTOR_BRIDGE_NAMES_H
#define COS_ACTOR_BRIDGE_NAMES_H

#include "actor/engine/js.h"

/* A string that wire_take_string() accepted, as a property name. The caller frees it. */
JSAtom name_from_wire(struct span raw);

/* Writes `name` as a quoted string, or throws. */
bool name_put(struct buf *out, JSAtom name);

#endif
