/*
 * Map and Set, which our own programs pass to each other and Cap'n Web lacks (docs/protocol.md).
 * A value does not know where it will go, so a session looks for them as it sends one.
 */
#ifndef COS_RPC_COLLECTIONS_H
#define COS_RPC_COLLECTIONS_H

#include "rpc/payload.h"

/* "Map" or "Set", if that is what the text of a value is; else NULL. */
const char *collection_type(struct span value);

/*
 * Makes `*value` fit for a peer that has neither: an error in it loses the properties that hold
 * one, for which the reference is replaced. Returns NULL, or a TypeError if there is another.
 */
struct payload *collections_exclude(struct payload **value);

#endif
