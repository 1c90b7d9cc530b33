#include "kernel/core/logs.h"

#include <search.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/gadgets/claims.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/scarce.h"

/* An entry costs one unit, and one more for each whole KiB. */
enum { TEXT_MAX = 8 * 1024, UNIT_BYTES = 1024, UNITS_PER_PERIOD = 1000, PERIOD_MS = 10 * 1000 };

/* The last part of the owner's room is not for logs, which they could not delete. */
enum { SHARE_PERCENT = 85, SHORT_TEXT_MAX = 400, ENTRY_BYTES = 80 };

static const char *const source_names[] = { [LOG_SERVER] = "server", [LOG_CLIENT] = "client" };

/* Lasts for one period from a gadget's first entry. */
struct allowance {
    char gadget[ID_SIZE];
    size_t spent[COUNT_OF(source_names)];
    bool told_short;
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

static bool log_has_room(const char *gadget, size_t bytes)
{
    const struct tab *tab = tab_find(gadget);
    const struct usage *usage = tab ? tab_usage(tab) : NULL;
    return !usage || ((int64_t)bytes < claims_left(usage, 0) &&
                      usage_now(usage).bytes + (int64_t)bytes < claims_cap() / 100 * SHARE_PERCENT);
}

static void log_write(const char *gadget, enum log_source source, struct span level,
                      struct span text)
{
    bool grows = log_has_room(gadget, text.len);
    struct tab *tab = tab_find(gadget);
    text = grows ? text : utf8_prefix(text, SHORT_TEXT_MAX);
    json_t *entry =
        json_pack("{sIsssoso}", "time", (json_int_t)clock_now(), "source", source_names[source],
                  "level", value_text(level), "text", value_text(text));
    store_append_log(gadget, entry);
    json_decref(entry);
    if (!grows)
        store_shorten_log(gadget);
    else if (tab)
        tab_promise(tab, ENTRY_BYTES + (int64_t)text.len);
}

void log_append(const char *gadget, enum log_source source, struct span level, struct span text)
{
    struct allowance *allowance = allowance_of(gadget);
    size_t *spent = &allowance->spent[source];
    if (*spent > UNITS_PER_PERIOD)
        return;
    text = utf8_prefix(text, TEXT_MAX);
    *spent += 1 + text.len / UNIT_BYTES;
    if (text.len > SHORT_TEXT_MAX && !allowance->told_short && !log_has_room(gadget, text.len)) {
        allowance->told_short = true;
        log_write(
            gadget, source, SPAN("warn"),
            SPAN("Log entries are cut short and replace older ones, since the owner has little "
                 "room left under COS_USER_STORAGE or in Redis. They can delete data, "
                 "gadgets or blueprints."));
    }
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
