/*
 * This folder replaces functions of other libraries, for all the code in cos-actor. Nothing but
 * that program may link it. Each function returns NULL, or the step that failed, with errno set.
 */
#ifndef COS_ACTOR_SYSTEM_SYSTEM_H
#define COS_ACTOR_SYSTEM_SYSTEM_H

#include <stddef.h>

/* Before the engine starts. `memory` is an actor's limit. */
const char *system_pool_blocks(size_t memory);

/* Once it has: a process that forks must not have wanted a second thread. */
const char *system_check_alone(void);

/* In the child, before seccomp. */
const char *system_start_thread(void);

#endif
