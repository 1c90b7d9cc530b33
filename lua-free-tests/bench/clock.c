/* For LD_PRELOAD: adds the seconds in the file $SHIFT_FILE to the time of day, for cosd alone. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int fd = -1;
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    const char *path = getenv("SHIFT_FILE");
    if (clock != CLOCK_REALTIME || !path || strcmp(program_invocation_short_name, "cosd") != 0)
        return result;
    char text[32] = "";
    fd = fd < 0 ? open(path, O_RDONLY | O_CLOEXEC) : fd;
    if (pread(fd, text, sizeof text - 1, 0) > 0)
        time->tv_sec += strtol(text, NULL, 10);
    return result;
}
