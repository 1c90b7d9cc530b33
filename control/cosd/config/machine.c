#include "cosd/config/machine.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

uint64_t machine_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* With no limit, version 2 says "max", and version 1 gives a number beyond any machine. */
static uint64_t limit_in(const char *group, bool unified)
{
    char *path = xasprintf("/sys/fs/cgroup%s%s/memory.%s", unified ? "" : "/memory", group,
                           unified ? "max" : "limit_in_bytes");
    char text[32];
    FILE *file = fopen(path, "re");
    uint64_t limit = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (file)
        (void)fclose(file);
    free(path);
    return limit && limit < machine_memory() ? limit : UINT64_MAX;
}

/* uv_get_constrained_memory() misses the groups above, and before libuv 1.45 all of version 2. */
uint64_t machine_memory_limit(void)
{
    uint64_t lowest = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        bool unified = strncmp(line, "0::", 3) == 0;
        char *group = strchr(line, '/');
        if (!group || !(unified || strstr(line, ":memory:")))
            continue;
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            *end = '\0';
            uint64_t limit = limit_in(group, unified);
            lowest = limit < lowest ? limit : lowest;
        }
    }
    if (groups)
        (void)fclose(groups);
    return lowest;
}
