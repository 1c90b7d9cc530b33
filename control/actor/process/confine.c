#include "actor/process/confine.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "actor/process/host.h"

const char *confine_unshare(void)
{
    int all =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWPID;
    return unshare(all) ? "unshare" : NULL;
}

const char *confine_empty_root(void)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
        return "make mounts private";
    /* Any folder would do as a mount point; this one is certain to exist. */
    if (mount("none", "/proc", "tmpfs", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
        return "mount an empty root";
    if (chdir("/proc") || syscall(SYS_pivot_root, ".", ".") || umount2(".", MNT_DETACH))
        return "pivot_root";
    return chdir("/") ? "chdir" : NULL;
}

const char *confine_drop_privileges(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
    if (syscall(SYS_capset, &header, none))
        return "capset";
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ? "no_new_privs" : NULL;
}

#define ALLOW(name, ...)                                                                           \
    {                                                                                              \
        SCMP_SYS(name), SCMP_ACT_ALLOW,                                                            \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define ALWAYS                                                                                     \
    {                                                                                              \
        0                                                                                          \
    }
#define IS(index, value)                                                                           \
    {                                                                                              \
        index, SCMP_CMP_EQ, value, 0                                                               \
    }
#define BITS(index, mask, value)                                                                   \
    {                                                                                              \
        index, SCMP_CMP_MASKED_EQ, mask, value                                                     \
    }
#define NO_FILE(name)                                                                              \
    {                                                                                              \
        SCMP_SYS(name), SCMP_ACT_ERRNO(ENOENT),                                                    \
        {                                                                                          \
            ALWAYS                                                                                 \
        }                                                                                          \
    }

/* Any other call fails with ENOSYS, which libraries know how to do without. */
static const struct rule {
    int call;
    uint32_t action;
    struct scmp_arg_cmp conditions[2];
} rules[] = {
    /* Its two sockets. */
    ALLOW(read, IS(0, HOST_MAIN_FD)),
    ALLOW(read, IS(0, HOST_ANSWER_FD)),
    ALLOW(write, IS(0, HOST_MAIN_FD)),
    ALLOW(write, IS(0, HOST_ANSWER_FD)),
    ALLOW(poll, ALWAYS),
    ALLOW(ppoll, ALWAYS),

    /* Private memory, never executable: the JIT has its region from before the fork. */
    ALLOW(brk, ALWAYS),
    ALLOW(mmap, BITS(2, PROT_EXEC, 0),
          BITS(3, ~(uint32_t)(MAP_NORESERVE | MAP_FIXED | MAP_POPULATE),
               MAP_PRIVATE | MAP_ANONYMOUS)),
    ALLOW(mprotect, IS(2, PROT_READ | PROT_WRITE)),
    ALLOW(mremap, ALWAYS),
    ALLOW(munmap, ALWAYS),
    ALLOW(madvise, IS(2, MADV_DONTNEED)),

    /* Time, randomness, and what libraries need to initialise themselves once. */
    ALLOW(clock_gettime, IS(0, CLOCK_REALTIME)),
    ALLOW(clock_gettime, IS(0, CLOCK_MONOTONIC)),
    ALLOW(gettimeofday, ALWAYS),
    ALLOW(getrandom, ALWAYS),
    ALLOW(getpid, ALWAYS),

    /* Its two threads wait for each other. */
    ALLOW(futex, IS(1, FUTEX_WAKE_PRIVATE)),
    ALLOW(futex, IS(1, FUTEX_WAIT_PRIVATE)),
    ALLOW(futex, BITS(1, ~(uint32_t)FUTEX_CLOCK_REALTIME, FUTEX_WAIT_BITSET_PRIVATE)),

    ALLOW(rt_sigreturn, ALWAYS),
    ALLOW(restart_syscall, ALWAYS),
    ALLOW(exit, ALWAYS),
    ALLOW(exit_group, ALWAYS),

    /* ICU, OpenSSL and SQLite look for optional files. */
    NO_FILE(open),
    NO_FILE(openat),
    NO_FILE(access),
    NO_FILE(faccessat),
    NO_FILE(stat),
    NO_FILE(lstat),
    NO_FILE(newfstatat),
    NO_FILE(statx),
    NO_FILE(readlink),
    NO_FILE(readlinkat),

#ifdef __SANITIZE_ADDRESS__ /* for its reports */
    ALLOW(write, IS(0, STDERR_FILENO)),
    ALLOW(gettid, ALWAYS),
    ALLOW(sigaltstack, ALWAYS),
#endif
};

static struct sock_filter instructions[256];
static struct sock_fprog program = { .filter = instructions };

static const char *export_filter(scmp_filter_ctx filter)
{
    int file = memfd_create("filter", MFD_CLOEXEC);
    if (file < 0)
        return "memfd_create";
    int status = seccomp_export_bpf(filter, file);
    ssize_t size = status ? -1 : pread(file, instructions, sizeof instructions, 0);
    close(file);
    errno = status ? -status : E2BIG;
    if (size <= 0 || (size_t)size == sizeof instructions)
        return "export the seccomp filter";
    program.len = (unsigned short)((size_t)size / sizeof instructions[0]);
    return NULL;
}

const char *confine_prepare_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int status = filter ? 0 : -ENOSYS;
    for (const struct rule *rule = rules; !status && rule < rules + COUNT_OF(rules); rule++) {
        unsigned count = (rule->conditions[0].op != 0) + (rule->conditions[1].op != 0);
        status = seccomp_rule_add_array(filter, rule->action, rule->call, count, rule->conditions);
    }
    errno = -status;
    const char *failed = status ? "build the seccomp filter" : export_filter(filter);
    seccomp_release(filter);
    return failed;
}

const char *confine_load_filter(void)
{
    /* For both threads, or for neither. */
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program)
               ? "load the seccomp filter"
               : NULL;
}
