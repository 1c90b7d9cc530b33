/* For LD_PRELOAD: adds the seconds in $CLOCK_SHIFTS/PROGRAM, if there is one, to the time of day.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int file = -1;

__attribute__((constructor)) static void open_file(void)
{
    char path[4096];
    const char *folder = getenv("CLOCK_SHIFTS");
    if (folder && snprintf(path, sizeof path, "%s/%s", folder, program_invocation_short_name) > 0)
        file = open(path, O_RDONLY | O_CLOEXEC);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    char text[32] = "";
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME && file >= 0 && pread(file, text, sizeof text - 1, 0) > 0)
        time->tv_sec += strtol(text, NULL, 10);
    return result;
}

int gettimeofday(struct timeval *time, void *zone)
{
    struct timespec now;
    int result = clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(time, &now);
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
