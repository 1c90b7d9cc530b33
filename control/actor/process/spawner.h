/* The process that cosd starts: it warms up once, then forks a confined child for each actor. */
#ifndef COS_ACTOR_PROCESS_SPAWNER_H
#define COS_ACTOR_PROCESS_SPAWNER_H

#include <stddef.h>

#include "base/spawn.h"

/*
 * Isolates this process, calls `warm`, and serves cosd until it goes. Returns only in a child: one
 * that is confined, with its sockets where host.h expects them. `warm` returns NULL, or what
 * failed. `memory` is each actor's limit.
 */
void spawner_run(const char *(*warm)(void), size_t memory);

#endif
