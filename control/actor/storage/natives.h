#ifndef COS_ACTOR_STORAGE_NATIVES_H
#define COS_ACTOR_STORAGE_NATIVES_H

#include "actor/engine/library.h"

extern const struct native values_native, store_native;

#endif
