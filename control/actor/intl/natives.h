#ifndef COS_ACTOR_INTL_NATIVES_H
#define COS_ACTOR_INTL_NATIVES_H

#include "actor/engine/library.h"

extern const struct native dates_native, locales_native, numbers_native, unicode_native;

#endif
