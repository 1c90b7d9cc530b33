/* An actor's QuickJS context, with no process around it. */
#ifndef COS_FUZZ_ENGINE_H
#define COS_FUZZ_ENGINE_H

#include "actor/bridge/values.h"
#include "actor/natives.h"
#include "actor/process/limits.h"
#include "fuzz.h"

static inline void engine_init(void)
{
    REQUIRE(!limits_prepare());
    js_init();
    library_set_natives(actor_natives);
    REQUIRE(!JS_IsException(library_load("lib:boot")));
    pack_depth_limit = 64;
    pack_size_limit = 1024 * 1024;
}

#endif
