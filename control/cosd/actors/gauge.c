#include "cosd/actors/gauge.h"

#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "loop/loop.h"

enum { DEMAND_WINDOW_MS = 1000, BUSY_PERCENT = 5, NICE_MAX = 19 };

/* The scheduler's weights of two neighbouring nice values. */
static const double NICE_STEP = 1.25;

static uint64_t inherited;
static int normal_nice;

static int proc_open(pid_t pid, const char *file, int mode)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return open(path, mode | O_CLOEXEC);
}

/* The first three numbers of the file, which are zeros if it cannot be read. */
static void proc_read(pid_t pid, const char *file, uint64_t numbers[3])
{
    char text[128] = "", *at = text;
    int fd = proc_open(pid, file, O_RDONLY);
    if (fd >= 0 && read(fd, text, sizeof text - 1) < 0)
        *text = '\0';
    if (fd >= 0)
        close(fd);
    for (size_t i = 0; i < 3; i++)
        numbers[i] = strtoull(at, &at, 10);
}

/* Pages of the program and its libraries are shared by all actors, so they are left out. */
static uint64_t memory_of(pid_t pid)
{
    uint64_t pages[3]; /* mapped, resident, and resident from files */
    proc_read(pid, "statm", pages);
    return (pages[1] - pages[2]) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void gauge_set_parent(pid_t pid)
{
    inherited = memory_of(pid);
    normal_nice = getpriority(PRIO_PROCESS, (id_t)pid);
}

bool gauge_works(void)
{
    return inherited != 0;
}

void gauge_expose(pid_t pid)
{
    int fd = proc_open(pid, "oom_score_adj", O_WRONLY);
    if (fd < 0)
        return;
    dprintf(fd, "1000");
    close(fd);
}

void gauge_reclaim(pid_t pid)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return;
    if (kill(pid, SIGKILL) == 0)
        syscall(SYS_process_mrelease, fd, 0);
    close(fd);
}

/* Raising it again takes an RLIMIT_NICE. Without that it stays low until the actor ends. */
static void set_level(struct gauge *gauge, pid_t pid, int level)
{
    if (level == gauge->level)
        return;
    gauge->level = level;
    int nice = normal_nice + level;
    setpriority(PRIO_PROCESS, (id_t)pid, nice);
    sched_setscheduler(pid, nice > NICE_MAX ? SCHED_IDLE : SCHED_OTHER, &(struct sched_param){ 0 });
}

/* Returns how many of the user's actors have wanted a core at once, on average. */
static double demand_add(struct demand *demand, double ms, uint64_t now)
{
    demand->ms = demand->ms * exp(-(double)(now - demand->at) / DEMAND_WINDOW_MS) + ms;
    demand->at = now;
    return demand->ms / DEMAND_WINDOW_MS;
}

void gauge_read(struct gauge *gauge, pid_t pid, struct demand *demand)
{
    struct timespec used;
    if (!pid || (!gauge->clock && clock_getcpuclockid(pid, &gauge->clock)) ||
        clock_gettime(gauge->clock, &used))
        return;
    uint64_t cpu_ns = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
    if (cpu_ns == gauge->cpu_ns)
        return;
    uint64_t memory = memory_of(pid), now = clock_steady(), times[3]; /* run, waited, and turns */
    proc_read(pid, "schedstat", times);
    uint64_t waited_ns = times[1] > gauge->waited_ns ? times[1] : gauge->waited_ns;
    double wanted_ms = (double)(cpu_ns - gauge->cpu_ns + waited_ns - gauge->waited_ns) / 1e6;
    double load = demand_add(demand, wanted_ms, now);
    /* The first reading is of its start, which makes nothing a busy actor. */
    bool busy = gauge->read_at && wanted_ms * 100 > (double)(now - gauge->read_at) * BUSY_PERCENT;
    set_level(gauge, pid, busy && load >= 2 ? (int)lround(log(load) / log(NICE_STEP)) : 0);
    if (memory)
        gauge->memory = memory > inherited ? memory - inherited : 0;
    gauge->cpu_ns = cpu_ns;
    gauge->waited_ns = waited_ns;
    gauge->read_at = now;
}
