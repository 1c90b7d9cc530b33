/* What cosd and the forking cos-actor process say to each other. Both come from one build. */
#ifndef COS_BASE_SPAWN_H
#define COS_BASE_SPAWN_H

#include <stdint.h>

/* cos-actor's one argument is each actor's memory limit in bytes, which the engine must know first.
 */
enum { SPAWN_FD = 3 };

/* The oldest SQLite that deploy/setup is content with, numbered as `sqlite` below. */
enum { SQLITE_WANTED = 3046000 };

/* Sent once by cos-actor. */
struct spawn_status {
    uint32_t ready;      /* 0: it cannot confine actors, and exits */
    uint32_t namespaces; /* 0: the host refused them; seccomp still applies */
    uint32_t sqlite;     /* the version that it has loaded, as 3046001 for 3.46.1 */
    char detail[244];    /* NUL-terminated: the step that failed, in either case */
};

/*
 * Sent by each actor before it is confined. The kernel adds its process id as cosd's namespace
 * knows it, which the actor cannot learn.
 */
struct spawn_birth {
    uint32_t id;
};

enum spawn_verb {
    SPAWN_FORK, /* carries the main and the answer socket; a failed fork closes both */
    SPAWN_KILL, /* harmless if that actor has already ended */
};

struct spawn_request {
    uint32_t verb;
    uint32_t id; /* chosen by cosd */
    uint64_t cpu_ms;
};

#endif
