#ifndef COS_ACTOR_PROCESS_LIMIT_MET_H
#define COS_ACTOR_PROCESS_LIMIT_MET_H

#include "base/limit.h"

/*
 * Has the gadget's users told, whatever its code does with the error. Call it just before throwing
 * or host_fatal(). It is safe in a signal handler, and when memory has run out.
 */
void limit_met(enum limit limit);

#endif
