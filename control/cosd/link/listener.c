#include "cosd/link/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cosd/config/link_address.h"
#include "loop/report.h"

enum { PAUSE_MS = 500 };

static void listener_resume(void *arg);

static void listener_ready(uv_poll_t *poll, int status, int events)
{
    struct listener *listener = poll->data;
    int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        listener->accepted(fd);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        /* The connection is still waiting, so trying again at once would spin. */
        report("cannot accept a link: %s", strerror(errno));
        uv_poll_stop(poll);
        timer_start(&listener->pause, PAUSE_MS, listener_resume, listener);
    }
}

static void listener_resume(void *arg)
{
    struct listener *listener = arg;
    uv_poll_start(&listener->poll, UV_READABLE, listener_ready);
}

static void listener_watch(struct listener *listener)
{
    uv_poll_init(uv_default_loop(), &listener->poll, listener->fd);
    listener->poll.data = listener;
    listener_resume(listener);
}

static int unix_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static void remove_if_stale(const struct sockaddr_un *address)
{
    struct stat status;
    if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    int fd = unix_socket();
    if (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 &&
        errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(fd);
}

void listener_open(struct listener *listener, const char *path, mode_t mode,
                   void (*accepted)(int fd))
{
    *listener = (struct listener){ .address.sun_family = AF_UNIX, .accepted = accepted };
    struct sockaddr_un *address = &listener->address;
    if (strlen(path) >= sizeof address->sun_path)
        report_fatal("cannot listen on %s: a socket's path is limited to %zu bytes", path,
                     sizeof address->sun_path - 1);
    memcpy(address->sun_path, path, strlen(path));
    remove_if_stale(address);

    /* Nobody can connect before listen(), by which time the mode is right. */
    listener->fd = unix_socket();
    if (listener->fd < 0 ||
        bind(listener->fd, (const struct sockaddr *)address, sizeof *address) != 0 ||
        chmod(path, mode) != 0 || listen(listener->fd, SOMAXCONN) != 0)
        report_fatal("cannot listen on %s: %s", path, strerror(errno));
    listener_watch(listener);
}

void listener_open_tcp(struct listener *listener, const char *text, void (*accepted)(int fd))
{
    struct sockaddr_storage address = { 0 };
    link_address_parse(text, &address);
    int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0)
        report_fatal("cannot listen on %s: %s", text, strerror(errno));
    *listener = (struct listener){ .fd = fd, .accepted = accepted };
    listener_watch(listener);
}

void listener_close(struct listener *listener)
{
    if (!listener->accepted)
        return;
    listener->accepted = NULL;
    timer_stop(&listener->pause);
    uv_close((uv_handle_t *)&listener->poll, NULL);
    if (listener->address.sun_family)
        unlink(listener->address.sun_path);
    close(listener->fd);
}
