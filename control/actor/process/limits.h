/* An actor's memory, stack and CPU limits. Passing one ends the process, with words that name it.
 */
#ifndef COS_ACTOR_PROCESS_LIMITS_H
#define COS_ACTOR_PROCESS_LIMITS_H

#include <stddef.h>
#include <stdint.h>

/* The functions that return a string return NULL, or the name of the step that failed. */

/* Before anything else. */
const char *limits_prepare(void);
size_t limits_stack_size(void);

/* Once warm, while /proc can be reached: what is mapped by now does not count against an actor. */
const char *limits_measure(void);

/* In the child, before seccomp. */
const char *limits_apply(uint64_t memory_bytes, uint64_t cpu_ms);

/* Starts the CPU allowance afresh. */
void limits_yielded(void);

_Noreturn void limits_out_of_memory(void);

#endif
