/* The natives that have nothing else to declare. Each is typed in js/native/NAME.d.ts. */
#ifndef COS_ACTOR_ENGINE_NATIVES_H
#define COS_ACTOR_ENGINE_NATIVES_H

#include "actor/engine/library.h"

extern const struct native rpc_native, sql_native, store_native, values_native;
extern const struct native bytes_native, openssl_native, pkey_native, unicode_native, zlib_native;

#endif
