#include "cosctl/output.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rpc/json.h"

/* jansson would print 0.1 as 0.10000000000000001. */
static void put_json_real(struct buf *out, double number)
{
    char text[32] = "null";
    /* %g drops the zeros after a number that needs fewer. */
    int least = isnormal(number) ? DBL_DIG : 1;
    for (int digits = least; isfinite(number) && digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    buf_put_text(out, text);
}

/* A negative depth stays on one line. */
static void put_break(struct buf *out, int depth)
{
    if (depth >= 0)
        buf_printf(out, "\n%*s", 2 * depth, "");
}

static void put_json_value(struct buf *out, const json_t *value, int depth)
{
    int inner = depth < 0 ? depth : depth + 1;
    size_t count = 0;
    if (json_is_array(value)) {
        buf_put_char(out, '[');
        for (; count < json_array_size(value); count++) {
            buf_put_text(out, count ? "," : "");
            put_break(out, inner);
            put_json_value(out, json_array_get(value, count), inner);
        }
        put_break(out, count ? depth : -1);
        buf_put_char(out, ']');
    } else if (json_is_object(value)) {
        const char *name;
        const json_t *member;
        buf_put_char(out, '{');
        json_object_foreach ((json_t *)value, name, member) {
            buf_put_text(out, count++ ? "," : "");
            put_break(out, inner);
            put_json_string(out, span_of(name));
            buf_put_text(out, depth < 0 ? ":" : ": ");
            put_json_value(out, member, inner);
        }
        put_break(out, count ? depth : -1);
        buf_put_char(out, '}');
    } else if (json_is_string(value)) {
        put_json_string(out, value_span(value));
    } else if (json_is_integer(value)) {
        buf_put_decimal(out, json_integer_value(value));
    } else if (json_is_real(value)) {
        put_json_real(out, json_real_value(value));
    } else if (json_is_boolean(value)) {
        buf_put_text(out, json_is_true(value) ? "true" : "false");
    } else {
        buf_put_text(out, "null");
    }
}

void put_json(struct buf *out, const json_t *value, bool indented)
{
    put_json_value(out, value, indented ? 0 : -1);
}

void print_line(struct buf *line)
{
    buf_put_char(line, '\n');
    if (fwrite(line->data, 1, line->len, stdout) != line->len || fflush(stdout) != 0)
        fail(EXIT_REFUSED, "cannot write the result: %s", strerror(errno));
    buf_free(line);
}

void print_value(const json_t *value, bool json)
{
    struct buf line = { 0 };
    put_json(&line, value, !json && isatty(STDOUT_FILENO));
    print_line(&line);
}

void print_named(const char *name, const json_t *value, bool json)
{
    struct buf line = { 0 };
    if (json) {
        buf_printf(&line, "{\"%s\":", name);
        put_json(&line, value, false);
        buf_put_char(&line, '}');
    } else {
        put_harmless(&line, value_span(value));
    }
    print_line(&line);
}

static PRINTF_LIKE(1, 0) void complain(const char *format, va_list args)
{
    char *message = xvasprintf(format, args);
    struct buf line = { 0 };
    put_harmless_lines(&line, span_of(message));
    fprintf(stderr, "cosctl: %s\n", buf_cstring(&line));
    buf_free(&line);
    free(message);
}

void warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain(format, args);
    va_end(args);
}

void (*before_failing)(void);

void fail(enum exit_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain(format, args);
    va_end(args);
    if (before_failing)
        before_failing();
    /* Nothing is buffered, and what the callers hold is not a leak. */
    _exit((int)status);
}

void print_rows(const json_t *rows, const struct layout *layout, bool json)
{
    if (json) {
        print_value(rows, true);
        return;
    }
    size_t last = 0;
    while (layout->columns[last + 1])
        last++;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct buf line = { 0 };
        for (size_t column = 0; column < last; column++) {
            const json_t *cell = json_object_get(row, layout->columns[column]);
            if (json_is_number(cell))
                buf_printf(&line, "%.0f", json_number_value(cell));
            else
                put_harmless(&line, value_span(cell));
            buf_put_char(&line, layout->separator);
        }
        layout->put_last(&line, value_span(json_object_get(row, layout->columns[last])));
        print_line(&line);
    }
}
