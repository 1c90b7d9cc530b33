/* The memory of the actor's QuickJS runtime: counts it, limits it, and decides when to collect. */
#ifndef COS_ACTOR_ENGINE_HEAP_H
#define COS_ACTOR_ENGINE_HEAP_H

#include <quickjs.h>

/* Once, before the fork. */
JSRuntime *heap_new_runtime(void);

/* After the fork: the heap may grow by `limit` bytes. */
void heap_enter_child(size_t limit);

#endif
