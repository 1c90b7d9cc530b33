/*
 * Work whose cost grows with a user's data, kept from holding up the loop. Those who queue it bound
 * how much of it there is.
 */
#ifndef COS_OP_ASIDE_H
#define COS_OP_ASIDE_H

#include "loop/loop.h"

enum {
    ASIDE_BYTES = 128 * 1024, /* less than this is not worth putting aside */
    CHORE_MS = 4,             /* how long work that can be cut up goes on in one turn */
};

/*
 * Like task_defer(), for a step that has to run in the loop and may be long. Chores take turns, and
 * after a long one the loop is left to others for as long again. task_cancel() takes one back.
 */
void chore_defer(struct task *chore, void (*run)(void *arg), void *arg);

/*
 * Runs `work` on another thread, one at a time, and then `done` as a chore. `work` must not use
 * pools, counted references or anything that the loop may change meanwhile. If it is about fewer
 * than ASIDE_BYTES, both are called before this returns.
 */
void aside_run(size_t bytes, void (*work)(void *arg), void (*done)(void *arg), void *arg);

#endif
