#include "actor/start.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "actor/bridge/sessions.h"
#include "actor/engine/collector.h"
#include "actor/engine/events.h"
#include "actor/engine/internals.h"
#include "actor/engine/jobs.h"
#include "actor/engine/modules.h"
#include "actor/engine/natives.h"
#include "actor/engine/tape.h"
#include "actor/process/limits.h"
#include "actor/process/memory.h"
#include "actor/storage/alarm.h"
#include "actor/zones/zones.h"
#include "rpc/cap.h"

static const struct native *const natives[] = {
    &events_native,  &modules_native,
    &tape_native,    &rpc_native,
    &values_native,  &store_native,
    &sql_native,     &bytes_native,
    &openssl_native, &unicode_native,
    &zlib_native,    &alarm_native,
    &pkey_native,    NULL,
};

const char *engine_start(size_t memory)
{
    setenv("TZ", "UTC", 1);
    tzset();
    zones_install();
    const char *failed = internals_start(memory, limits_stack_size() / 4 * 3);
    errno = ENOEXEC;
    if (failed)
        return failed;
    tape_init(memory);
    jobs_init();
    library_set_natives(natives);
    if (!library_load("lib:boot"))
        return js_describe(js_caught());
    jobs_run();
    return NULL;
}

static bool comes_back(const char *path, const char *value)
{
    struct payload *args = payload_new();
    buf_printf(&args->text, "[[%s]]", value);
    struct cap *result = cap_call(sessions_entry(false), span_of(path), args);
    while (cap_run() || events_run_one())
        continue;
    bool same = result->state == CAP_FULFILLED && span_is(buf_span(&result->value->text), value);
    cap_unref(result);
    payload_unref(args);
    return same;
}

static const char *rehearse(void)
{
    JSValueRef stage = js_get(library_load("lib:rehearsal"), "stage");
    struct span source, compiled;
    if (!js_get_text(js_get(stage, "source"), &source) ||
        !js_get_text(js_get(stage, "compiled"), &compiled))
        return js_describe(js_caught());
    modules_add(SPAN("server.js"), source);
    modules_add(SPAN("/compiled"), compiled);
    js_free_text(source);
    js_free_text(compiled);
    js_check(library_call("lib:rehearsal", "begin", 0, NULL));
    bool ok = comes_back("[\"echo\"]", "1") &&
              comes_back("[\"later\"]", "{\"a\":[[\"b\",1.5,true,null]]}");
    js_check(library_call("lib:rehearsal", "end", 0, NULL));
    modules_forget();
    return ok ? NULL : "call a gadget on this JavaScriptCore";
}

static const char *rehearse_and_collect(bool full)
{
    const char *failed = rehearse();
    collector_run(full);
    memory_close_gaps();
    return failed;
}

/*
 * The engine keeps notes on each function as it runs, and an actor copies the pages that those are
 * on. So once the code for a start is compiled, its notes are made again, side by side. A full
 * collection would drop tables that each actor then had to build, so only a lesser one follows.
 */
const char *engine_rehearse(void)
{
    errno = ENOEXEC;
    if (!library_load("lib:rehearsal"))
        return js_describe(js_caught());
    const char *failed = rehearse_and_collect(true);
    internals_unlink_code();
    if (failed || (failed = rehearse_and_collect(false)))
        return failed;
    return rehearse();
}
