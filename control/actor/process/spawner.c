#include "actor/process/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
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

static struct spawn_status status;

/* cosd's id -> pid. A child is reaped only once cosd has let go of it, so no pid here is stale. */
static struct idmap children;
static struct buf dying; /* the pids of those that have been killed since */

/* A child that is forked and ready before it is asked for. It is passed the next request. */
static struct spare {
    pid_t pid;
    int socket;
} spare = { .socket = -1 };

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
 * What `step` writes to an actor's sockets goes nowhere. Holding their numbers also keeps them from
 * any descriptor that the engine opens for good.
 */
static const char *run_unheard(spawner_step *step)
{
    int cosd = fcntl(SPAWN_FD, F_DUPFD, HOST_ANSWER_FD + 1);
    if (cosd < 0 || dup2(HOST_ANSWER_FD, HOST_MAIN_FD) < 0)
        return "set the sockets aside";
    const char *failed = step();
    int error = errno;
    dup2(cosd, SPAWN_FD);
    close(cosd);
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
    must(open("/dev/null", O_WRONLY) == HOST_ANSWER_FD ? NULL : "open /dev/null");
    must(run_unheard(warm));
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
static void enter_sandbox(const struct spawn_request *request, const int sockets[2], size_t memory,
                          const char *failed)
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
    if (failed || (failed = limits_apply(memory, request->cpu_ms)) ||
        (failed = confine_load_filter()))
        host_fatal("The actor could not be confined: %s: %s", failed, strerror(errno));
}

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(2 * sizeof(int))];
};

/* Exits when the sender has gone. The sockets are -1 unless both came. */
static void receive(int from, struct spawn_request *request, int sockets[2], union rights *rights)
{
    struct iovec body = { request, sizeof *request };
    struct msghdr message = {
        .msg_iov = &body, .msg_iovlen = 1, .msg_control = rights, .msg_controllen = sizeof *rights
    };
    if (TEMP_FAILURE_RETRY(recvmsg(from, &message, 0)) != sizeof *request)
        _exit(0);
    sockets[0] = sockets[1] = -1;
    if (message.msg_controllen && rights->header.cmsg_len == CMSG_LEN(2 * sizeof(int)))
        memcpy(sockets, CMSG_DATA(&rights->header), 2 * sizeof(int));
}

/* False if there is no spare, or it has died. Either way there is none now. */
static bool pass_to_spare(struct spawn_request *request, union rights *rights)
{
    struct iovec body = { request, sizeof *request };
    struct msghdr message = {
        .msg_iov = &body, .msg_iovlen = 1, .msg_control = rights, .msg_controllen = sizeof *rights
    };
    if (spare.socket < 0)
        return false;
    bool passed = sendmsg(spare.socket, &message, MSG_NOSIGNAL) > 0;
    if (passed)
        idmap_put(&children, request->id,
                  memcpy(xmalloc(sizeof(pid_t)), &spare.pid, sizeof(pid_t)));
    else if (kill(spare.pid, SIGKILL) == 0)
        buf_put(&dying, &spare.pid, sizeof spare.pid);
    close(spare.socket);
    spare.socket = -1;
    return passed;
}

/* True in the spare, once it has become an actor. */
static bool fork_spare(spawner_step *prepare, size_t memory)
{
    int pair[2], sockets[2];
    if (spare.socket >= 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair))
        return false;
    spare.pid = _Fork(); /* with no threads, fork()'s work on locks would only copy pages */
    close(pair[spare.pid != 0]);
    if (spare.pid > 0)
        spare.socket = pair[0];
    else if (spare.pid < 0)
        close(pair[0]);
    if (spare.pid)
        return false;

    prctl(PR_SET_NAME, "cos-spare");
    const char *failed = die_with_parent();
    failed = failed ? failed : run_unheard(prepare);
    int error = errno;
    struct spawn_request request;
    receive(pair[1], &request, sockets, &(union rights){ 0 });
    errno = error;
    enter_sandbox(&request, sockets, memory, failed);
    return true;
}

/* It is not waited for: a busy actor of low priority may take long to be given the time to die. */
static void end_child(uint32_t id)
{
    pid_t *child = idmap_remove(&children, id);
    if (child && kill(*child, SIGKILL) == 0)
        buf_put(&dying, child, sizeof *child);
    free(child);
}

static void note_signal(int number)
{
}

/* Returns once there is a request, or nobody is left to reap. SIGCHLD is blocked but in here. */
static void reap_until_asked(void)
{
    sigset_t none;
    sigemptyset(&none);
    while (dying.len) {
        pid_t *pids = (pid_t *)(void *)dying.data;
        size_t left = 0;
        for (size_t i = 0; i < dying.len / sizeof *pids; i++)
            if (waitpid(pids[i], NULL, WNOHANG) == 0)
                pids[left++] = pids[i];
        dying.len = left * sizeof *pids;
        if (left && ppoll(&(struct pollfd){ .fd = SPAWN_FD, .events = POLLIN }, 1, NULL, &none) > 0)
            return;
    }
}

static void listen_for_deaths(void)
{
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    sigprocmask(SIG_BLOCK, &deaths, NULL);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = note_signal }, NULL);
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

    listen_for_deaths();
    while (!fork_spare(prepare, memory)) {
        struct spawn_request request;
        union rights rights;
        int sockets[2];
        reap_until_asked();
        receive(SPAWN_FD, &request, sockets, &rights);
        end_child(request.id);
        if (sockets[0] < 0)
            continue;
        if (!pass_to_spare(&request, &rights)) {
            if (fork_spare(prepare, memory))
                return;
            pass_to_spare(&request, &rights);
        }
        close(sockets[0]);
        close(sockets[1]);
    }
}
