/* Starts the engine with all that every actor has, before the fork. */
#ifndef COS_ACTOR_START_H
#define COS_ACTOR_START_H

#include <stddef.h>

/* `memory` is an actor's limit. Returns NULL, or what failed. */
const char *engine_start(size_t memory);

/*
 * Starts and calls a small gadget, and forgets it. The engine compiles a function when it first
 * runs, and what it compiles before the fork, all actors share.
 */
const char *engine_rehearse(void);

#endif
