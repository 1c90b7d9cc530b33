/* Messages for the operator, on standard error. Each is one line, whatever text went into it. */
#ifndef COS_LOOP_REPORT_H
#define COS_LOOP_REPORT_H

#include "base/alloc.h"

PRINTF_LIKE(1, 2) void report(const char *format, ...);
PRINTF_LIKE(1, 2) _Noreturn void report_fatal(const char *format, ...);

#endif
