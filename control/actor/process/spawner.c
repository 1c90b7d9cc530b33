#include "actor/process/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actor/process/confine.h"
#include "actor/process/host.h"
#include "actor/process/limits.h"
#include "actor/process/memory.h"
#include "base/idmap.h"

enum { REAP_MS = 5 };

static struct spawn_status status;

/* cosd's id -> pid. A child is reaped only once cosd has let go of it, so no pid here is stale. */
static struct idmap children;
static struct buf dying; /* the pids of those that have been killed since */

static void send_status(void)
{
    if (write(SPAWN_FD, &status, sizeof status) < 0)
        _exit(1);
}

static void note_failure(const char *step)
{
    snprintf(status.detail, sizeof status.detail, "%s: %s", step, strerror(errno));
}

static void must(const char *failed_step)
{
    if (!failed_step)
        return;
    note_failure(failed_step);
    send_status();
    _exit(1);
}

static const char *die_with_parent(void)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) ? "prctl" : NULL;
}

/* A new PID namespace holds only children, so the work goes on in one; the parent stands in. */
static void become_process_one(void)
{
    pid_t child = fork();
    must(child < 0 ? "fork" : NULL);
    if (child == 0)
        return;
    close(SPAWN_FD);
    waitpid(child, NULL, 0);
    _exit(1);
}

/*
 * cosd must get to run when hundreds of actors wake at once, since it is what reins them in. Most
 * kernels schedule a session as one process; and where cosd has a high priority, it is cosd's
 * alone.
 */
static void stand_behind_cosd(void)
{
    setsid();
    if (getpriority(PRIO_PROCESS, 0) < 0)
        setpriority(PRIO_PROCESS, 0, 0);
}

/*
 * What it writes to an actor's sockets goes nowhere. That also keeps their numbers from any
 * descriptor that the engine opens for good.
 */
static const char *warm_unheard(spawner_step *warm)
{
    int cosd = fcntl(SPAWN_FD, F_DUPFD, HOST_ANSWER_FD + 1), nowhere = memfd_create("warm", 0);
    if (cosd < 0 || nowhere != HOST_ANSWER_FD || dup2(nowhere, HOST_MAIN_FD) < 0)
        return "set the sockets aside";
    const char *failed = warm();
    int error = errno;
    dup2(cosd, SPAWN_FD);
    close(cosd);
    close(nowhere);
    errno = error;
    return failed;
}

/* The engine reads /proc as it starts, so it does that before the root is emptied. */
static void isolate(spawner_step *warm)
{
    const char *refused = confine_unshare();
    if (refused)
        note_failure(refused);
    else
        become_process_one();
    must(die_with_parent());
    must(limits_prepare());
    must(warm_unheard(warm));
    must(limits_measure());
    if (!refused && (refused = confine_empty_root()))
        note_failure(refused);
    status.namespaces = !refused;
    must(confine_drop_privileges());
    must(die_with_parent());
}

/* Tries the filter on a child, so that a host without seccomp is found before any gadget runs. */
static const char *try_filter(void)
{
    int outcome = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(confine_load_filter() ? errno : 0);
    if (child < 0 || waitpid(child, &outcome, 0) < 0)
        return "fork";
    errno = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : ENOSYS;
    return errno ? "load the seccomp filter" : NULL;
}

/* Descriptors first, so that a failure can be reported; seccomp last, as it forbids the rest. */
static void enter_sandbox(const struct spawn_request *request, const int sockets[2], spawner_step *prepare, size_t memory)
{
    struct spawn_birth birth = { request->id };
    send(SPAWN_FD, &birth, sizeof birth, MSG_NOSIGNAL);
    if (dup2(sockets[0], HOST_MAIN_FD) < 0 || dup2(sockets[1], HOST_ANSWER_FD) < 0)
        _exit(1);
    closefrom(HOST_ANSWER_FD + 1);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
#ifndef __SANITIZE_ADDRESS__
    close(STDERR_FILENO);
#endif
    prctl(PR_SET_NAME, "cos-actor");
    const char *failed = die_with_parent();
    if (failed || (failed = prepare()) || (failed = limits_apply(memory, request->cpu_ms)) ||
        (failed = confine_load_filter()))
        host_fatal("The actor could not be confined: %s: %s", failed, strerror(errno));
}

/* Exits when cosd has gone. The sockets are -1 unless both came. */
static void receive(struct spawn_request *request, int sockets[2])
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(2 * sizeof(int))];
    } control;
    struct iovec body = { request, sizeof *request };
    struct msghdr message = {
        .msg_iov = &body, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control
    };
    if (TEMP_FAILURE_RETRY(recvmsg(SPAWN_FD, &message, 0)) != sizeof *request)
        _exit(0);
    sockets[0] = sockets[1] = -1;
    if (message.msg_controllen && control.header.cmsg_len == CMSG_LEN(2 * sizeof(int)))
        memcpy(sockets, CMSG_DATA(&control.header), 2 * sizeof(int));
}

/* It is not waited for: a busy actor of low priority may take long to be given the time to die. */
static void end_child(uint32_t id)
{
    pid_t *child = idmap_remove(&children, id);
    if (child && kill(*child, SIGKILL) == 0)
        buf_put(&dying, child, sizeof *child);
    free(child);
}

/* Returns once there is a request, or nobody is left to reap. */
static void reap_until_asked(void)
{
    while (dying.len) {
        pid_t *pids = (pid_t *)(void *)dying.data;
        size_t left = 0;
        for (size_t i = 0; i < dying.len / sizeof *pids; i++)
            if (waitpid(pids[i], NULL, WNOHANG) == 0)
                pids[left++] = pids[i];
        dying.len = left * sizeof *pids;
        if (left && poll(&(struct pollfd){ .fd = SPAWN_FD, .events = POLLIN }, 1, REAP_MS))
            return;
    }
}

void spawner_run(spawner_step *warm, spawner_step *prepare, size_t memory)
{
    prctl(PR_SET_NAME, "cos-spawner");
    closefrom(SPAWN_FD + 1);
    stand_behind_cosd();
    isolate(warm);
    must(confine_prepare_filter());
    must(try_filter());
    memory_close_gaps();
    status.sqlite = (uint32_t)sqlite3_libversion_number();
    status.ready = 1;
    send_status();

    for (;;) {
        struct spawn_request request;
        int sockets[2];
        reap_until_asked();
        receive(&request, sockets);
        end_child(request.id);
        if (sockets[0] < 0)
            continue;
        pid_t child = _Fork(); /* with no threads, fork()'s work on locks would only copy pages */
        if (child == 0) {
            enter_sandbox(&request, sockets, prepare, memory);
            return;
        }
        if (child > 0)
            idmap_put(&children, request.id, memcpy(xmalloc(sizeof child), &child, sizeof child));
        close(sockets[0]);
        close(sockets[1]);
    }
}
