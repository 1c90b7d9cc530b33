#include "cosd/actors/spawner.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/idmap.h"
#include "base/spawn.h"
#include "cosd/actors/gauge.h"
#include "cosd/config/settings.h"
#include "loop/counters.h"
#include "loop/loop.h"
#include "loop/report.h"

enum {
    READY_WAIT_MS = 60 * 1000,
    RESTART_PAUSE_MS = 1000,
    RETRY_MS = 10,
    FORKS_WAITING_MAX = 4096
};

struct order {
    struct list link;
    struct spawn_request request;
    int fds[2]; /* of a fork */
};

/* Only the spawner that forked it keeps its pid from being used again. */
struct child {
    pid_t pid;
    uint64_t spawner_restarts;
};

static struct {
    uv_process_t *process; /* NULL once it has exited */
    uv_poll_t *poll;       /* NULL between one process and the next */
    int fd;
    bool ready;
    void (*first_ready)(void);
    struct timer timer; /* for whichever is awaited: a restart, readiness, or room in the socket */
    struct list orders; /* forks are bounded here, and each is killed at most once */
    size_t forks_waiting;
    uint32_t last_id;
    struct idmap children; /* those not yet killed, which are not reaped */
} spawner = { .orders = LIST_OF(spawner.orders) };

static void spawner_launch(void *arg);

static void order_free(struct order *order)
{
    if (order->request.verb == SPAWN_FORK) {
        close(order->fds[0]);
        close(order->fds[1]);
        spawner.forks_waiting--;
    }
    free(order);
}

/* After a process that worked, forks wait for the next one. After one that did not, they fail. */
static void spawner_lost(const char *problem)
{
    if (spawner.first_ready)
        report_fatal("cannot run gadgets: cos-actor %s", problem);
    report("cos-actor %s; starting it again", problem);
    counters.spawner_restarts++;
    if (spawner.process)
        uv_process_kill(spawner.process, SIGKILL);
    spawner.process = NULL;
    if (spawner.poll) {
        loop_free_handle(spawner.poll);
        close(spawner.fd);
    }
    spawner.poll = NULL;
    for (struct list *link; !spawner.ready && (link = list_shift(&spawner.orders));)
        order_free(CONTAINER_OF(link, struct order, link));
    timer_start(&spawner.timer, spawner.ready ? 0 : RESTART_PAUSE_MS, spawner_launch, NULL);
    spawner.ready = false;
}

static bool order_send(struct order *order)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof order->fds)];
    } control = { .room = { 0 } };
    struct iovec part = { &order->request, sizeof order->request };
    struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
    if (order->request.verb == SPAWN_FORK) {
        control.header.cmsg_len = CMSG_LEN(sizeof order->fds);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), order->fds, sizeof order->fds);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return sendmsg(spawner.fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

static void spawner_flush(void *arg)
{
    while (spawner.ready && !list_empty(&spawner.orders)) {
        /* A full socket and too many descriptors in flight both pass; a death shows as EOF. */
        if (!order_send(CONTAINER_OF(spawner.orders.next, struct order, link))) {
            timer_start(&spawner.timer, RETRY_MS, spawner_flush, NULL);
            return;
        }
        order_free(CONTAINER_OF(list_shift(&spawner.orders), struct order, link));
    }
}

static void spawner_got_status(struct spawn_status *status, pid_t sender)
{
    status->detail[sizeof status->detail - 1] = '\0';
    if (!status->ready) {
        char *problem = xasprintf("cannot confine them (%s)", status->detail);
        spawner_lost(problem);
        free(problem);
        return;
    }
    spawner.ready = true;
    gauge_set_parent(sender);
    counters.namespaces = status->namespaces != 0;
    counters.sqlite_version = status->sqlite;
    timer_stop(&spawner.timer);
    spawner_flush(NULL);
    void (*first_ready)(void) = spawner.first_ready;
    spawner.first_ready = NULL;
    if (first_ready && !status->namespaces)
        report("this host refuses namespaces (%s); seccomp alone confines gadgets", status->detail);
    if (first_ready)
        first_ready();
}

/* Gives the sender's process id too, or 0. */
static ssize_t spawner_receive(void *data, size_t size, pid_t *sender)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct ucred))];
    } control = { .room = { 0 } };
    struct iovec part = { data, size };
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control
    };
    ssize_t got = recvmsg(spawner.fd, &message, MSG_DONTWAIT);
    struct ucred credentials = { 0 };
    if (got > 0 && control.header.cmsg_type == SCM_CREDENTIALS)
        memcpy(&credentials, CMSG_DATA(&control.header), sizeof credentials);
    *sender = credentials.pid;
    return got;
}

static void spawner_readable(uv_poll_t *poll, int error, int events)
{
    union {
        struct spawn_status status;
        struct spawn_birth birth;
    } message;
    pid_t sender;
    ssize_t got;
    while ((got = spawner_receive(&message, sizeof message, &sender)) == sizeof message.birth) {
        struct child *child = idmap_get(&spawner.children, message.birth.id);
        if (child) {
            *child = (struct child){ sender, counters.spawner_restarts };
            gauge_expose(sender);
        }
    }
    if (got == sizeof message.status && !spawner.ready && (!error || !message.status.ready))
        spawner_got_status(&message.status, sender);
    else if (error || got >= 0 || errno != EAGAIN)
        spawner_lost("has stopped");
}

static void spawner_exited(uv_process_t *process, int64_t status, int signal)
{
    if (spawner.process == process)
        spawner.process = NULL;
    loop_free_handle(process);
}

static void spawner_late(void *arg)
{
    spawner_lost("did not become ready");
}

static char *program_path(void)
{
    static char *path;
    char self[PATH_MAX];
    if (path)
        return path;
    if (uv_exepath(self, &(size_t){ sizeof self }) != 0)
        report_fatal("cannot find my own executable");
    path = xasprintf("%.*s/cos-actor", (int)(strrchr(self, '/') - self), self);
    return path;
}

/* Returns a libuv error. Takes `fd`. */
static int spawner_exec(int fd)
{
    uv_stdio_container_t stdio[SPAWN_FD + 1] = {
        [STDERR_FILENO] = { .flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO },
        [SPAWN_FD] = { .flags = UV_INHERIT_FD, .data.fd = fd },
    };
    char memory[24];
    snprintf(memory, sizeof memory, "%llu", (unsigned long long)settings.actor_memory);
    /* Symbols that were bound after the fork would be bound by every actor. */
    uv_process_options_t options = { .exit_cb = spawner_exited,
                                     .file = program_path(),
                                     .args = (char *[]){ program_path(), memory, NULL },
                                     .env = (char *[]){ "LD_BIND_NOW=1", NULL },
                                     .cwd = "/",
                                     .stdio_count = COUNT_OF(stdio),
                                     .stdio = stdio };
    uv_process_t *process = xmalloc(sizeof *process);
    int error = uv_spawn(uv_default_loop(), process, &options);
    close(fd);
    if (error)
        loop_free_handle(process);
    else
        spawner.process = process;
    return error;
}

static void spawner_launch(void *arg)
{
    int pair[2] = { -1, -1 };
    int error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0
                    ? spawner_exec(pair[1])
                    : uv_translate_sys_error(errno);
    if (error) {
        if (pair[0] >= 0)
            close(pair[0]);
        char *problem = xasprintf("did not start from %s: %s", program_path(), uv_strerror(error));
        spawner_lost(problem);
        free(problem);
        return;
    }
    spawner.fd = pair[0];
    setsockopt(spawner.fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int));
    spawner.poll = xmalloc(sizeof *spawner.poll);
    uv_poll_init(uv_default_loop(), spawner.poll, spawner.fd);
    uv_poll_start(spawner.poll, UV_READABLE, spawner_readable);
    timer_start(&spawner.timer, READY_WAIT_MS, spawner_late, NULL);
}

void spawner_start(void (*ready)(void))
{
    spawner.first_ready = ready;
    spawner_launch(NULL);
}

/* It goes at once, not at the end of the turn, so that a fork overlaps whatever else is needed. */
static void spawner_order(enum spawn_verb verb, uint32_t id, int main_fd, int answer_fd)
{
    struct order *order = xmalloc(sizeof *order);
    *order = (struct order){ .request = { verb, id, settings.actor_cpu_ms },
                             .fds = { main_fd, answer_fd } };
    if (verb == SPAWN_FORK && ++spawner.forks_waiting > FORKS_WAITING_MAX) {
        order_free(order);
        return;
    }
    list_append(&spawner.orders, &order->link);
    spawner_flush(NULL);
}

uint32_t spawner_fork(int main_fd, int answer_fd)
{
    spawner_order(SPAWN_FORK, ++spawner.last_id, main_fd, answer_fd);
    idmap_put(&spawner.children, spawner.last_id, xcalloc(1, sizeof(struct child)));
    return spawner.last_id;
}

void spawner_kill(uint32_t id)
{
    free(idmap_remove(&spawner.children, id));
    spawner_order(SPAWN_KILL, id, -1, -1);
}

pid_t spawner_pid(uint32_t id)
{
    const struct child *child = idmap_get(&spawner.children, id);
    return child && child->spawner_restarts == counters.spawner_restarts ? child->pid : 0;
}
