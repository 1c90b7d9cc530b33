/* An actor's engine, with no process around it. */
#ifndef COS_FUZZ_ENGINE_H
#define COS_FUZZ_ENGINE_H

#include <fcntl.h>
#include <unistd.h>

#include "actor/engine/events.h"
#include "actor/engine/jobs.h"
#include "actor/process/host.h"
#include "actor/process/limits.h"
#include "actor/start.h"
#include "fuzz.h"

/* The engine looks for values on the real stack, and keeps pointers where none is seen. */
const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=0:detect_leaks=0";
}

static inline void engine_init(void)
{
    REQUIRE(dup2(open("/dev/null", O_WRONLY), HOST_MAIN_FD) >= 0); /* for its log */
    REQUIRE(dup2(HOST_MAIN_FD, HOST_ANSWER_FD) >= 0);
    REQUIRE(!limits_prepare());
    REQUIRE(!engine_start((size_t)128 * 1024 * 1024));
}

static inline JSValueRef engine_evaluate(const char *script)
{
    JSValueRef value = js_evaluate(js_new_string(span_of(script)), "fuzz.js");
    REQUIRE(value);
    return js_keep(value);
}

#endif
