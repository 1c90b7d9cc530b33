/*
 * Counts and limits an actor's memory. The allocator (system/malloc.c) reports to it.
 *
 * The engine frees nothing until it collects, and nothing can make it collect in the middle of an
 * allocation. So the limit itself holds between turns, and within one there is room for garbage.
 */
#ifndef COS_ACTOR_PROCESS_MEMORY_H
#define COS_ACTOR_PROCESS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Garbage included, an actor never has more than this many times its limit, and MEMORY_SLACK. */
enum { MEMORY_CEILING = 3, MEMORY_SLACK = 16 * 1024 * 1024 };

/* The size of the engine's blocks of small objects. */
enum { MEMORY_BLOCK = 16 * 1024 };

/* After the fork: from now on it may take that many bytes more. */
void memory_start(size_t bytes);

/* Before `size` bytes are allocated at once. This and the next may end the actor. */
void memory_ask(size_t size);
void memory_taken(size_t size);
void memory_given(size_t size);

/* In bytes since memory_start(). Small pieces count as half, since the engine pads them so. */
size_t memory_used(void);
bool memory_over_limit(void);

/* All that it has taken since then, garbage too, as a part of the most that it ever may. */
double memory_pressure(size_t *bytes);

/* Gives free pages back to the system. */
void memory_trim(void);
extern void (*memory_drop_spares)(void); /* the allocator's part in that */

/*
 * Takes, for good, the gaps in the heap. An actor that wrote to something in one would pay for a
 * copy of the whole page around it.
 */
void memory_close_gaps(void);

#endif
