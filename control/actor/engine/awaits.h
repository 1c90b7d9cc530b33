/*
 * Notices when one errand's turn goes on with another's code, as when it opens a lock.
 *
 * By the language's own rules, `await promise` and `promise.then()` each read the promise's
 * `constructor` just before they add their reaction. A getter there adds one ahead of it, which
 * joins the waiter's callers to whichever errand is running when the promise settles.
 */
#ifndef COS_ACTOR_ENGINE_AWAITS_H
#define COS_ACTOR_ENGINE_AWAITS_H

#include "actor/engine/js.h"

/* Before any code of a gadget has run. */
void awaits_init(void);

/* From now on. It slows each wait a little, so it is only for an actor that can cause an action. */
void awaits_watch(void);

/* Between turns, and in one that only moves the runtime's own buffers, waits are nobody's. */
void awaits_pause(bool pause);

/* Calls `then` on `promise` with two callbacks of the runtime's own, which are nobody's code. */
JSValue awaits_then_unwatched(JSValueConst then, JSValueConst promise, JSValueConst callbacks[2]);

#endif
