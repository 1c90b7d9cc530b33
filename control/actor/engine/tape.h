/*
 * Memory that script writes values into, byte by byte, and C then reads (js/lib/tape/write.ts).
 * Walking a value through the engine's API would cost many times as much.
 */
#ifndef COS_ACTOR_ENGINE_TAPE_H
#define COS_ACTOR_ENGINE_TAPE_H

#include "actor/engine/library.h"

extern const struct native tape_native;

/* Before the fork. A value that is longer than `memory`, an actor's limit, ends the actor. */
void tape_init(size_t memory);

/* What lies between two positions that script has passed. Valid until script next runs. */
struct span tape_read(JSValueRef start, JSValueRef end);

/* Between turns: gives back the pages that a large value took. */
void tape_trim(void);

#endif
