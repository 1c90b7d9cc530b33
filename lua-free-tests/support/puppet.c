/*
 * Takes cos-actor's place, so that a test can play the actor. For each fork that cosd asks for, it
 * connects to puppet.sock in its own folder, once for each socket, and copies bytes both ways.
 */
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/spawn.h"

static void copy_in_child(int from, int to)
{
    if (fork() != 0)
        return;
    static char bytes[65536];
    ssize_t got;
    while ((got = read(from, bytes, sizeof bytes)) > 0 && write(to, bytes, (size_t)got) == got)
        continue;
    shutdown(to, SHUT_WR);
    _exit(0);
}

static void relay(int fd, const struct sockaddr_un *test)
{
    int peer = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(peer, (const struct sockaddr *)test, sizeof *test) == 0) {
        copy_in_child(fd, peer);
        copy_in_child(peer, fd);
    }
    close(peer);
    close(fd);
}

int main(int argc, char **argv)
{
    struct sockaddr_un test = { .sun_family = AF_UNIX };
    snprintf(test.sun_path, sizeof test.sun_path, "%s/puppet.sock", dirname(argv[0]));
    signal(SIGCHLD, SIG_IGN);
    struct spawn_status status = { .ready = 1, .namespaces = 1 };
    if (write(SPAWN_FD, &status, sizeof status) < 0)
        return 1;
    for (;;) {
        int fds[2];
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)];
        struct spawn_request request;
        struct iovec body = { &request, sizeof request };
        struct msghdr message = { .msg_iov = &body,
                                  .msg_iovlen = 1,
                                  .msg_control = control,
                                  .msg_controllen = sizeof control };
        if (recvmsg(SPAWN_FD, &message, 0) != sizeof request)
            return 0;
        if (request.verb != SPAWN_FORK)
            continue;
        memcpy(fds, CMSG_DATA((struct cmsghdr *)control), sizeof fds);
        relay(fds[0], &test);
        relay(fds[1], &test);
    }
}
