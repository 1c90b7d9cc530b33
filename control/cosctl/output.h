/*
 * All that cosctl prints. Gadgets and other users choose much of that text, so nothing in it may
 * reach a terminal as a command: control characters are written as \u001b and the like.
 */
#ifndef COS_COSCTL_OUTPUT_H
#define COS_COSCTL_OUTPUT_H

#include <jansson.h>

#include "base/harmless.h"

enum exit_status { EXIT_REFUSED = 1, EXIT_USAGE = 2, EXIT_UNREACHABLE = 3 };

/* If set, fail() calls it last of all. */
extern void (*before_failing)(void);

/* These two write to standard error. */
PRINTF_LIKE(2, 3) _Noreturn void fail(enum exit_status status, const char *format, ...);
PRINTF_LIKE(1, 2) void warn(const char *format, ...);

/* Appends a value that value_plain() returned. Numbers get no needless digits. */
void put_json(struct buf *out, const json_t *value, bool indented);

/* Writes `line` and a newline to standard output, and empties it. */
void print_line(struct buf *line);

/* Prints a value as JSON: on one line, unless a person is reading and did not ask for JSON. */
void print_value(const json_t *value, bool json);

/* Prints the string `value` as it is, or as JSON in {name: value}. */
void print_named(const char *name, const json_t *value, bool json);

struct layout {
    const char *columns[6]; /* ending with NULL */
    char separator;
    void (*put_last)(struct buf *out, struct span text);
};

/* Prints those members of each object in `rows` on a line; or all of `rows`, as JSON. */
void print_rows(const json_t *rows, const struct layout *layout, bool json);

#endif
