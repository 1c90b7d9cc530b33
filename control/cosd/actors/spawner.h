/* The cos-actor process that forks actors. If it dies, another is started. */
#ifndef COS_COSD_ACTORS_SPAWNER_H
#define COS_COSD_ACTORS_SPAWNER_H

#include <stdint.h>
#include <sys/types.h>

/* Calls `ready` once. If actors cannot be confined on this host, the program ends instead. */
void spawner_start(void (*ready)(void));

/*
 * Asks for a new actor, and takes its ends of the two sockets. If it cannot be had they are closed,
 * as if it had died. Returns the id for spawner_kill().
 */
uint32_t spawner_fork(int main_fd, int answer_fd);
void spawner_kill(uint32_t id);

/* As this process sees it; 0 before the fork, and after spawner_kill() or the spawner's death. */
pid_t spawner_pid(uint32_t id);

#endif
