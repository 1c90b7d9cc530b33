#ifndef COS_ACTOR_SQL_NATIVE_H
#define COS_ACTOR_SQL_NATIVE_H

#include "actor/engine/library.h"

extern const struct native sql_native;

#endif
