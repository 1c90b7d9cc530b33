/* Sessions that other nodes forward to the gadgets running here (cosd/nodes/peers.h). */
#ifndef COS_COSD_NODES_FORWARDED_H
#define COS_COSD_NODES_FORWARDED_H

#include "cosd/channels/request.h"

/* For a request that has the field `forward`. */
void serve_forwarded(struct request *request);

#endif
