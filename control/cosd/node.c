#include "cosd/node.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cosd/config/link_address.h"
#include "cosd/config/settings.h"
#include "data/id.h"
#include "loop/report.h"

/* A process that was killed a moment ago may still hold the lock. */
enum { LOCK_TRIES = 100, LOCK_PAUSE_US = 20 * 1000 };

const char *node_claim(const char *folder)
{
    if (mkdir(folder, 0750) != 0 && errno != EEXIST)
        report_fatal("cannot create COS_DATA, %s: %s", folder, strerror(errno));
    char *path = xasprintf("%s/node", folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        report_fatal("cannot open %s in COS_DATA: %s", path, strerror(errno));
    for (int tries = 0; flock(fd, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK)
            report_fatal("cannot lock %s: %s", path, strerror(errno));
        if (tries == LOCK_TRIES)
            report_fatal("another cosd is using COS_DATA, %s", folder);
        usleep(LOCK_PAUSE_US);
    }

    /* Losing the id costs only a wait for the old one's leases to lapse, so it is not synced. */
    static char id[ID_SIZE];
    if (pread(fd, id, ID_SIZE - 1, 0) < 0 || !id_valid(span_of(id))) {
        id_generate(id, sizeof id);
        if (pwrite(fd, id, ID_SIZE - 1, 0) != ID_SIZE - 1)
            report_fatal("cannot write %s: %s", path, strerror(errno));
    }
    free(path);
    return id;
}

/* Another process has another working folder. The socket itself may not exist yet. */
static const char *absolute_socket_address(const char *path)
{
    char *for_folder = xstrdup(path), *for_name = xstrdup(path);
    char *folder = realpath(dirname(for_folder), NULL);
    const char *address = folder ? xasprintf("unix:%s/%s", folder, basename(for_name)) : "";
    free(folder);
    free(for_folder);
    free(for_name);
    return address;
}

const char *node_address(void)
{
    const char *tcp = settings.node_listen ? settings.node_listen : settings.listen_tcp;
    if (*settings.node_address)
        return settings.node_address;
    if (!tcp)
        return absolute_socket_address(settings.listen_path);
    return link_address_is_wildcard(tcp) ? "" : tcp;
}
