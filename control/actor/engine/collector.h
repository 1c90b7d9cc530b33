/*
 * When to collect garbage, besides when the engine sees fit. It knows neither the actor's memory
 * limit, nor that a stub which a gadget has dropped keeps something alive at its peer.
 */
#ifndef COS_ACTOR_ENGINE_COLLECTOR_H
#define COS_ACTOR_ENGINE_COLLECTOR_H

#include <stdbool.h>
#include <stddef.h>

/* `stubs` is how many a session may hold, and `memory` the actor's limit. */
void collector_start(size_t stubs, size_t memory);

/* Collects, and releases the handles that were garbage. */
void collector_run(bool full);

/* Before a handle is made: collects if dropped ones could use up a session, or much memory. */
void collector_make_room(void);

/* Between turns. Ends the actor if, without its caches, it keeps more than its memory limit. */
void collector_tend(void (*drop_caches)(void));

/* `timeout`, as poll() takes it, or less if there is a collection to wake for. */
int collector_shorten(int timeout);

#endif
