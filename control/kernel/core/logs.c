#include "kernel/core/logs.h"

#include <search.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"

/* An entry costs one unit, and one more for each whole KiB. */
enum { TEXT_MAX = 8 * 1024, UNIT_BYTES = 1024, UNITS_PER_PERIOD = 1000, PERIOD_MS = 10 * 1000 };

static const char *const source_names[] = { [LOG_SERVER] = "server", [LOG_CLIENT] = "client" };

/* Lasts for one period from a gadget's first entry. */
struct allowance {
    char gadget[ID_SIZE];
    size_t spent[COUNT_OF(source_names)];
    struct timer period;
};

static void *allowances;

static void allowance_expired(void *arg)
{
    tdelete(arg, &allowances, id_compare);
    free(arg);
}

static struct allowance *allowance_of(const char *gadget)
{
    struct allowance **found = tfind(gadget, &allowances, id_compare);
    if (found)
        return *found;
    struct allowance *allowance = xcalloc(1, sizeof *allowance);
    id_copy(allowance->gadget, gadget);
    tsearch(allowance, &allowances, id_compare);
    timer_start(&allowance->period, PERIOD_MS, allowance_expired, allowance);
    return allowance;
}

bool log_level_valid(struct span level)
{
    static const char *const levels[] = { "debug", "info", "log", "warn", "error" };
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (span_is(level, levels[i]))
            return true;
    return false;
}

static void log_write(const char *gadget, enum log_source source, struct span level,
                      struct span text)
{
    json_t *entry =
        json_pack("{sIsssoso}", "time", (json_int_t)clock_now(), "source", source_names[source],
                  "level", value_text(level), "text", value_text(text));
    store_append_log(gadget, entry);
    json_decref(entry);
}

void log_append(const char *gadget, enum log_source source, struct span level, struct span text)
{
    size_t *spent = &allowance_of(gadget)->spent[source];
    if (*spent > UNITS_PER_PERIOD)
        return;
    text = utf8_prefix(text, TEXT_MAX);
    *spent += 1 + text.len / UNIT_BYTES;
    if (*spent <= UNITS_PER_PERIOD)
        log_write(gadget, source, level, text);
    else
        log_write(
            gadget, source, SPAN("warn"),
            SPAN("Log entries are being dropped: the limit is 1000 entries or 1 MiB in 10 s."));
}

void log_failure(const char *gadget, const char *reason)
{
    log_write(gadget, LOG_SERVER, SPAN("error"), span_of(reason));
}
