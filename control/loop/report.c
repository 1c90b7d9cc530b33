#include "loop/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/harmless.h"
#include "base/utf8.h"
#include "loop/counters.h"
#include "loop/loop.h"

enum { VALUE_MAX = 2048, ALLOWANCE = 1000, ALLOWANCE_MS = 10 * 1000 };

#define BARE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static void put_pair(struct buf *line, const char *name, const char *value)
{
    struct span text = utf8_prefix(span_of(value), VALUE_MAX);
    buf_printf(line, " %s=", name);
    if (text.len && !value[strspn(value, BARE)])
        buf_put_span(line, text);
    else
        put_json_string(line, text);
}

static void line_begin(struct buf *line, enum log_level level)
{
    static const char *const names[] = { "info", "warn", "error" };
    int64_t now = clock_now();
    struct tm parts;
    char date[32] = "";
    if (gmtime_r(&(time_t){ now / 1000 }, &parts))
        (void)strftime(date, sizeof date, "%FT%T", &parts);
    buf_printf(line, "time=%s.%03dZ level=%s", date, (int)(now % 1000), names[level]);
}

/* Each level has its own allowance, so that no flood of failing gadgets hides a warning. */
static void line_end(struct buf *line, enum log_level level)
{
    static struct allowance {
        uint64_t since, lines, dropped;
    } allowances[COUNT_OF(counters.log_lines)];
    struct allowance *allowance = &allowances[level];
    uint64_t now = uv_hrtime() / 1000000;
    counters.log_lines[level]++;
    if (now - allowance->since >= ALLOWANCE_MS)
        *allowance = (struct allowance){ .since = now, .dropped = allowance->dropped };
    if (++allowance->lines > ALLOWANCE) {
        allowance->dropped++;
    } else {
        if (allowance->dropped)
            buf_printf(line, " dropped=%ju", (uintmax_t)allowance->dropped);
        allowance->dropped = 0;
        buf_put_char(line, '\n');
        (void)fwrite(line->data, 1, line->len, stderr);
    }
    buf_free(line);
}

PRINTF_LIKE(2, 0) static void report_words(enum log_level level, const char *format, va_list args)
{
    struct buf line = { 0 };
    char *text = xvasprintf(format, args);
    line_begin(&line, level);
    put_pair(&line, "msg", text);
    line_end(&line, level);
    free(text);
}

void report(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report_words(LEVEL_WARN, format, args);
    va_end(args);
}

void report_fatal(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report_words(LEVEL_ERROR, format, args);
    va_end(args);
    _exit(EXIT_FAILURE);
}

void report_event(enum log_level level, const char *event, ...)
{
    struct buf line = { 0 };
    line_begin(&line, level);
    put_pair(&line, "event", event);
    va_list args;
    va_start(args, event);
    for (const char *name; (name = va_arg(args, const char *));)
        put_pair(&line, name, va_arg(args, const char *));
    va_end(args);
    line_end(&line, level);
}
