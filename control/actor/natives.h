/* Every object of C functions that the runtime's libraries can import. */
#ifndef COS_ACTOR_NATIVES_H
#define COS_ACTOR_NATIVES_H

#include "actor/engine/library.h"

/* For library_set_natives(). */
extern const struct native *const actor_natives[];

#endif
