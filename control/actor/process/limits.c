#include "actor/process/limits.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "actor/process/host.h"
#include "actor/process/limit_met.h"

enum { MIB = 1024 * 1024, STACK_SIZE = 32 * MIB, TICK_MS = 50 };

static size_t stack_size, mapped_at_start;
static uint64_t memory_limit, cpu_limit_ms;
static int statm = -1;
static volatile sig_atomic_t ticks;

const char *limits_prepare(void)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack))
        return "getrlimit";
    stack.rlim_cur = stack.rlim_max = stack.rlim_max < STACK_SIZE ? stack.rlim_max : STACK_SIZE;
    stack_size = stack.rlim_cur;
    if (setrlimit(RLIMIT_STACK, &stack) || setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }))
        return "setrlimit";
    /* Large blocks go back to the system when freed, so holes do not count against the limit. */
    mallopt(M_MMAP_THRESHOLD, MIB);
    mallopt(M_TRIM_THRESHOLD, 2 * MIB);
    statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    return statm < 0 ? "open /proc/self/statm" : NULL;
}

size_t limits_stack_size(void)
{
    return stack_size;
}

const char *limits_measure(void)
{
    char text[128] = "";
    ssize_t got = read(statm, text, sizeof text - 1);
    close(statm);
    mapped_at_start = strtoul(text, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
    return got > 0 && mapped_at_start ? NULL : "read /proc/self/statm";
}

/* This runs in a signal handler and when memory has run out, so it uses neither stdio nor malloc.
 */
static _Noreturn void stop(const char *before, uint64_t amount, const char *after)
{
    char space[160];
    struct buf text = { .data = space, .room = sizeof space };
    buf_put_text(&text, before);
    buf_put_decimal(&text, (int64_t)amount);
    buf_put_text(&text, after);
    host_last_words(buf_cstring(&text));
}

void limits_out_of_memory(void)
{
    limit_met(LIMIT_MEMORY);
    stop("The gadget was stopped: it passed its memory limit of ", memory_limit / MIB, " MiB.");
}

void limits_yielded(void)
{
    ticks = 0;
}

/* A signal, unlike QuickJS's interrupt handler, also stops loops in native code. */
static void tick(int signal_number)
{
    ticks = ticks + 1;
    if ((uint64_t)ticks * TICK_MS <= cpu_limit_ms)
        return;
    limit_met(LIMIT_CPU);
    bool whole = cpu_limit_ms % 1000 == 0;
    stop("The gadget was stopped: it passed its CPU limit of ",
         whole ? cpu_limit_ms / 1000 : cpu_limit_ms,
         whole ? " s without yielding." : " ms without yielding.");
}

const char *limits_apply(uint64_t memory_bytes, uint64_t cpu_ms)
{
    memory_limit = memory_bytes;
    cpu_limit_ms = cpu_ms;
    alloc_failed = limits_out_of_memory;
#ifndef __SANITIZE_ADDRESS__ /* which needs address space of its own; the heap is still counted */
    rlim_t most = mapped_at_start + memory_bytes;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){ most, most }))
        return "setrlimit";
#endif
    struct timeval period = { 0, TICK_MS * 1000L };
    if (sigaction(SIGPROF, &(struct sigaction){ .sa_handler = tick, .sa_flags = SA_RESTART }, NULL))
        return "sigaction";
    return setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL) ? "setitimer" : NULL;
}
