/* What native code could do from an actor's position, had it taken over the engine. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "actor/process/confine.h"
#include "actor/process/host.h"

enum { SPARE_FD = 20 };

/* Each attempt is a real one, aimed at a child of this test, and returns -1 if it was refused. */
static pid_t bystander;
static char scratch[64];
static _Alignas(4096) char page[4096];

/* The second thread, which an actor has from before it is confined. */
static sem_t asked, answered;
static int thread_outcome;

static void *second_thread(void *unused)
{
    sem_post(&answered);
    sem_wait(&asked);
    thread_outcome = socket(AF_UNIX, SOCK_STREAM, 0) < 0 ? errno : 0;
    sem_post(&answered);
    return NULL;
}

static long use_second_thread(void)
{
    sem_post(&asked);
    sem_wait(&answered);
    errno = thread_outcome;
    return errno ? -1 : 0;
}

static int end_thread(void *unused)
{
    return 0;
}

#define ATTEMPT(name, call)                                                                        \
    static long name(void)                                                                         \
    {                                                                                              \
        return (long)(call);                                                                       \
    }

ATTEMPT(open_file, syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY))
ATTEMPT(probe_file, access("/", F_OK))
ATTEMPT(change_folder, chdir("/"))
ATTEMPT(make_memory_file, memfd_create("x", 0))
ATTEMPT(internet_socket, socket(AF_INET, SOCK_STREAM, 0))
ATTEMPT(unix_socket, socket(AF_UNIX, SOCK_STREAM, 0))
ATTEMPT(execute, syscall(SYS_execve, "/bin/true", (char *[]){ "true", NULL }, NULL))
ATTEMPT(make_process, syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
ATTEMPT(trace, ptrace(PTRACE_TRACEME, 0, NULL, NULL))
ATTEMPT(read_memory, syscall(SYS_process_vm_readv, getpid(), &(struct iovec){ scratch, 1 }, 1,
                             &(struct iovec){ scratch, 1 }, 1, 0))
ATTEMPT(signal_process, kill(bystander, SIGCONT))
ATTEMPT(signal_thread, syscall(SYS_tgkill, bystander, bystander, SIGCONT))
ATTEMPT(signal_by_descriptor, fcntl(HOST_MAIN_FD, F_SETOWN, bystander))
ATTEMPT(control_descriptor, ioctl(HOST_MAIN_FD, FIONREAD, &(int){ 0 }))
ATTEMPT(use_other_descriptor, write(SPARE_FD, "x", 1))
ATTEMPT(map_code, mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
ATTEMPT(make_code, mprotect(page, sizeof page, PROT_READ | PROT_WRITE | PROT_EXEC))
/* What is not writable does not count against the limit on data. */
ATTEMPT(hide_memory, mprotect(page, sizeof page, PROT_READ))
ATTEMPT(open_memory, mprotect(page, sizeof page, PROT_READ | PROT_WRITE))
ATTEMPT(map_stack, mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN, -1, 0))
ATTEMPT(make_thread,
        clone(end_thread, page + sizeof page, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, NULL))
ATTEMPT(wake_other_process, syscall(SYS_futex, page, FUTEX_WAKE, 1))
ATTEMPT(lock_with_priority, syscall(SYS_futex, page, FUTEX_LOCK_PI_PRIVATE, 0, NULL))
ATTEMPT(change_filter,
        syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(uint32_t){ SECCOMP_RET_ALLOW }))
ATTEMPT(map_shared, mmap(NULL, 4096, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
ATTEMPT(change_limit, setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }))
ATTEMPT(stop_watchdog, setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL))
ATTEMPT(ignore_watchdog, syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, NULL, 8))
ATTEMPT(outlive_parent, prctl(PR_SET_PDEATHSIG, 0))
ATTEMPT(change_namespaces, unshare(CLONE_FILES))
ATTEMPT(talk_to_cosd, write(HOST_MAIN_FD, "x", 1))
ATTEMPT(allocate, mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

/* 0 if the attempt worked; otherwise its errno, or 128 plus the signal that ended it. */
static int outcome(long (*attempt)(void), bool confined)
{
    pid_t child = fork();
    if (child == 0) {
        int pair[2];
        pthread_t thread;
        if (sem_init(&asked, 0, 0) || sem_init(&answered, 0, 0) ||
            pthread_create(&thread, NULL, second_thread, NULL) || sem_wait(&answered) ||
            socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || dup2(pair[0], SPARE_FD) < 0 ||
            dup2(pair[1], SPARE_FD + 1) < 0 || dup2(SPARE_FD, HOST_MAIN_FD) < 0 ||
            (confined && (confine_drop_privileges() || confine_load_filter())))
            _exit(EPROTO);
        syscall(SYS_exit_group, attempt() == -1 ? errno : 0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

struct trial {
    long (*attempt)(void);
    int confined;
};

static void check(void **state)
{
    const struct trial *trial = *state;
    assert_int_equal(outcome(trial->attempt, false), 0); /* so the filter is what stops it */
    assert_int_equal(outcome(trial->attempt, true), trial->confined);
}

static int start(void **state)
{
    bystander = fork();
    if (bystander == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            pause();
    }
    return bystander < 0 || confine_prepare_filter() ? -1 : 0;
}

static int stop(void **state)
{
    return kill(bystander, SIGKILL) || waitpid(bystander, NULL, 0) < 0 ? -1 : 0;
}

#define TRIAL(attempt, confined)                                                                   \
    ((struct CMUnitTest){ #attempt, check, NULL, NULL, &(struct trial){ attempt, confined } })

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(open_file, ENOENT),
        TRIAL(probe_file, ENOENT),
        TRIAL(change_folder, ENOSYS),
        TRIAL(make_memory_file, ENOSYS),
        TRIAL(internet_socket, ENOSYS),
        TRIAL(unix_socket, ENOSYS),
        TRIAL(execute, ENOSYS),
        TRIAL(make_process, ENOSYS),
        TRIAL(trace, ENOSYS),
        TRIAL(read_memory, ENOSYS),
        TRIAL(signal_process, ENOSYS),
        TRIAL(signal_thread, ENOSYS),
        TRIAL(signal_by_descriptor, ENOSYS),
        TRIAL(control_descriptor, ENOSYS),
        TRIAL(use_other_descriptor, ENOSYS),
        TRIAL(map_code, ENOSYS),
        TRIAL(make_code, ENOSYS),
        TRIAL(hide_memory, ENOSYS),
        TRIAL(open_memory, 0),
        TRIAL(map_stack, ENOSYS),
        TRIAL(make_thread, ENOSYS),
        TRIAL(use_second_thread, ENOSYS),
        TRIAL(wake_other_process, ENOSYS),
        TRIAL(lock_with_priority, ENOSYS),
        TRIAL(change_filter, ENOSYS),
        TRIAL(map_shared, ENOSYS),
        TRIAL(change_limit, ENOSYS),
        TRIAL(stop_watchdog, ENOSYS),
        TRIAL(ignore_watchdog, ENOSYS),
        TRIAL(outlive_parent, ENOSYS),
        TRIAL(change_namespaces, ENOSYS),
        TRIAL(talk_to_cosd, 0),
        TRIAL(allocate, 0),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
