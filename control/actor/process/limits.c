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
#include "actor/process/memory.h"

enum { MIB = 1024 * 1024, STACK_SIZE = 32 * MIB, TICK_MS = 50 };

static size_t stack_size, mapped_at_start, data_at_start;
static uint64_t memory_limit, cpu_limit_ms;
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
    /* Very large blocks go back to the system when freed. The rest do once the actor is quiet. */
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 16 * MIB);
    mallopt(M_ARENA_MAX, 1);
    return NULL;
}

size_t limits_stack_size(void)
{
    return stack_size;
}

const char *limits_measure(void)
{
    char text[128] = "", *rest = text;
    int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    ssize_t got = read(statm, text, sizeof text - 1);
    close(statm);
    size_t sizes[6];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sizes[i] = strtoul(rest, &rest, 10) * (size_t)sysconf(_SC_PAGESIZE);
    mapped_at_start = sizes[0];
    data_at_start = sizes[5];
    return got > 0 && data_at_start ? NULL : "read /proc/self/statm";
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

/* A signal, unlike the engine's own watchdog, also stops loops in native code. */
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
    memory_start(memory_bytes);
#ifndef __SANITIZE_ADDRESS__ /* which needs address space of its own; the heap is still counted */
    /* For code that has taken over the engine. The filter lets no memory stop being writable. */
    rlim_t more = MEMORY_CEILING * memory_bytes + MEMORY_SLACK;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){ mapped_at_start + more, mapped_at_start + more }) ||
        setrlimit(RLIMIT_DATA, &(struct rlimit){ data_at_start + more, data_at_start + more }))
        return "setrlimit";
#endif
    struct timeval period = { 0, TICK_MS * 1000L };
    if (sigaction(SIGPROF, &(struct sigaction){ .sa_handler = tick, .sa_flags = SA_RESTART }, NULL))
        return "sigaction";
    return setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL) ? "setitimer" : NULL;
}
