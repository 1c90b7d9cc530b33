/*
 * cosd's log, on standard error, as docs/monitoring.md describes it. Each entry is one line of
 * NAME=VALUE pairs, whatever text went into it. Pass no secret, and nothing that a gadget holds.
 */
#ifndef COS_LOOP_REPORT_H
#define COS_LOOP_REPORT_H

#include "base/alloc.h"

enum log_level { LEVEL_INFO, LEVEL_WARN, LEVEL_ERROR };

/* A warning in words; and an error that ends the program. */
PRINTF_LIKE(1, 2) void report(const char *format, ...);
PRINTF_LIKE(1, 2) _Noreturn void report_fatal(const char *format, ...);

/* An entry for programs to match. Pairs of strings follow, a name and a value; and then NULL. */
__attribute__((sentinel)) void report_event(enum log_level level, const char *event, ...);

#endif
