/* The streams and Blobs that a peer sends. lib:wire-streams does the work. */
#ifndef COS_ACTOR_BRIDGE_STREAMS_H
#define COS_ACTOR_BRIDGE_STREAMS_H

#include "rpc/cap.h"

extern const struct rpc_streams incoming_streams;

#endif
