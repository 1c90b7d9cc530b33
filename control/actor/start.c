#include "actor/start.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "actor/bridge/native.h"
#include "actor/engine/events.h"
#include "actor/engine/internals.h"
#include "actor/engine/jobs.h"
#include "actor/engine/modules.h"
#include "actor/engine/tape.h"
#include "actor/process/limits.h"
#include "actor/sql/native.h"
#include "actor/storage/alarm.h"
#include "actor/storage/natives.h"
#include "actor/web/natives.h"
#include "actor/zones/zones.h"

static const struct native *const natives[] = {
    &events_native, &modules_native, &tape_native,    &rpc_native,     &values_native,
    &store_native,  &sql_native,     &bytes_native,   &openssl_native, &unicode_native,
    &zlib_native,   &alarm_native,   &pkey_native,    NULL,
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
    internals_collect(true);
    return NULL;
}
