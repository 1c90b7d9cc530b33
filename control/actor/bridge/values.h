/* Between payloads and script. js/lib/rpc/pack.ts writes them, and unpack.ts reads them. */
#ifndef COS_ACTOR_BRIDGE_VALUES_H
#define COS_ACTOR_BRIDGE_VALUES_H

#include "actor/engine/handle.h"
#include "rpc/cap.h"

/* How deeply a packed value may nest, and how many bytes it may take. */
extern struct pack_limits {
    double depth, size;
} pack_limits;

/* A reference to a capability. cap_handle() takes it. */
extern const struct handle_kind cap_kind;
JSValueRef cap_handle(struct cap *cap);

/* Takes `cap`, for the slot that script is writing at `position` on the tape. */
void pack_add_slot(JSValueRef position, struct cap *cap);

/* Takes what script has packed between two positions. */
struct payload *pack_take(JSValueRef start, JSValueRef end);

/* Whether that is one value, with a capability for each slot. */
bool pack_is_well_formed(JSValueRef start, JSValueRef end);

/* Gives up the slots from `start` on. */
void pack_drop(JSValueRef start);

/* Appends `payload`, which holds no promise, as JSON. Each slot becomes `["KIND", INDEX]`. */
void unpack_json(struct buf *json, const struct payload *payload);

/* What those indexes are into: a handle for each, or for a readable the stream. Or undefined. */
JSValueRef unpack_slots(const struct payload *payload);

#endif
