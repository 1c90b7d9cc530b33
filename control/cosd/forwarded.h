/* Sessions that other nodes forward to the gadgets running here (cosd/peers.h). */
#ifndef COS_COSD_FORWARDED_H
#define COS_COSD_FORWARDED_H

#include "cosd/request.h"

/* For a request that has the field `forward`. */
void serve_forwarded(struct request *request);

#endif
