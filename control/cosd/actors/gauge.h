/* What an actor's process uses, as the kernel counts it, and how the kernel is to treat it. */
#ifndef COS_COSD_ACTORS_GAUGE_H
#define COS_COSD_ACTORS_GAUGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What any actor counts for: page tables, sockets, and its copies of the pages that it inherits. */
enum { GAUGE_MEMORY_LEAST = 2 * 1024 * 1024 };

/* All zeros is one that has not been read. */
struct gauge {
    uint64_t memory; /* bytes that it has taken since the fork */
    uint64_t cpu_ns, waited_ns, read_at;
    clockid_t clock;
    int level; /* how far its priority has been lowered */
};

/* The time for which one user's actors have lately run, or waited to. All zeros is none. */
struct demand {
    double ms;
    uint64_t at;
};

/* Actors are forked from this process, whose memory they share and are not charged for. */
void gauge_set_parent(pid_t pid);

/* False if /proc does not show the actors, whose memory then cannot be measured. */
bool gauge_works(void);

/* Has the kernel kill this process before any other, should memory run out. */
void gauge_expose(pid_t pid);

/* Kills it and frees its memory now, where the kernel can, rather than at its next turn to run. */
void gauge_reclaim(pid_t pid);

/*
 * Brings `gauge` up to date, which takes one cheap system call if the process has not run. If it is
 * busy, it is given a priority at which all of its user's busy actors weigh as much as one process.
 */
void gauge_read(struct gauge *gauge, pid_t pid, struct demand *demand);

#endif
