/* A listening socket. */
#ifndef COS_COSD_LINK_LISTENER_H
#define COS_COSD_LINK_LISTENER_H

#include <sys/un.h>

#include "loop/loop.h"

struct listener {
    struct sockaddr_un address; /* all zeros for TCP */
    int fd;
    uv_poll_t poll;
    struct timer pause;
    void (*accepted)(int fd);
};

/* Replaces a socket that a dead process left at `path`. Failure ends the program. */
void listener_open(struct listener *listener, const char *path, mode_t mode,
                   void (*accepted)(int fd));

/* `text` is a valid IPV4:PORT or [IPV6]:PORT. Failure ends the program. */
void listener_open_tcp(struct listener *listener, const char *text, void (*accepted)(int fd));

/* Harmless on one that is all zeros. */
void listener_close(struct listener *listener);

#endif
