/* The process that cosd starts: it warms up once, then forks a confined child for each actor. */
#ifndef COS_ACTOR_PROCESS_SPAWNER_H
#define COS_ACTOR_PROCESS_SPAWNER_H

#include <stddef.h>

#include "base/spawn.h"

/* Returns NULL, or what failed, with errno set. */
typedef const char *spawner_step(void);

/*
 * Isolates this process, calls `warm`, and serves cosd until it goes. Returns only in a child: one
 * that called `prepare` while it was a spare, and is now confined, with its sockets where host.h
 * expects them. `memory` is each actor's limit.
 */
void spawner_run(spawner_step *warm, spawner_step *prepare, size_t memory);

#endif
