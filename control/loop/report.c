#include "loop/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

PRINTF_LIKE(1, 0) static void report_line(const char *format, va_list args)
{
    char *text = xvasprintf(format, args);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = ' ';
    (void)fprintf(stderr, "cosd: %s\n", text);
    free(text);
}

void report(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report_line(format, args);
    va_end(args);
}

void report_fatal(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    report_line(format, args);
    va_end(args);
    _exit(EXIT_FAILURE);
}
