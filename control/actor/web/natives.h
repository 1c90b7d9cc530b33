#ifndef COS_ACTOR_WEB_NATIVES_H
#define COS_ACTOR_WEB_NATIVES_H

#include "actor/engine/library.h"

extern const struct native bytes_native, openssl_native, pkey_native, unicode_native, zlib_native;

#endif
