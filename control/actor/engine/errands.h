/*
 * Whose work a turn is. An *errand* is one call or alarm, and all the turns that follow from it:
 * each event holds the errand in which it arose.
 *
 * Code that waits for a promise may go on in another errand's turn, which js/lib/awaits.ts notices.
 * Work that is left in a list does not show at all. So past the part of a method that runs at once,
 * these are suspected too:
 *
 *   - each call that is *stalled*: it has not returned, and has no event of its own to wait for;
 *   - each that has *dropped by* since the errand began: it came and went without using a binding.
 *     Until the errand's own call returns, only calls of the same method count.
 */
#ifndef COS_ACTOR_ENGINE_ERRANDS_H
#define COS_ACTOR_ENGINE_ERRANDS_H

#include "base/span.h"
#include "rpc/callers.h"

/* Each gives a hold: on a new errand for `callers_now`; on the running one, or NULL. */
struct errand *errand_new(void);
struct errand *errand_hold(void);
void errand_release(struct errand *errand); /* NULL is fine, here and below */

/* Makes it the running one, and takes the hold. errand_enter(NULL) ends the turn. */
void errand_enter(struct errand *errand);

/* The running errand's call of `path` begins. The errand, which it gives, lasts until closed. */
struct errand *errand_open(struct span path);
void errand_yield(void);                  /* the method has come to its first `await`, or its end */
void errand_close(struct errand *errand); /* the call has returned */

/* What the running errand does: it uses a binding, sets a timer, or stops one that `other` set. */
void errand_used_binding(void);
void errand_set_timer(void);
void errand_stopped_timer(const struct errand *other);

/* A write of the running errand's was refused, and its code did not look. Its call is to fail. */
void errand_lose_write(const char *reason);
const char *errand_lost_write(const struct errand *errand); /* why, or NULL */

/* The running errand has taken up code of these callers, so it is theirs too from now on. */
void errand_join(const struct callers *callers);

/* Whose the running errand is. */
struct callers errand_own_callers(void);

/* With the suspects: all for whom the code that is running may be working. */
struct callers errand_callers(void);

#endif
