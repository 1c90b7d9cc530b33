/*
 * All that the actor needs of JavaScriptCore beyond its public C API: its options, and functions
 * that it exports with no header. The system upgrades the library under us, so internals_start()
 * checks what it can.
 */
#ifndef COS_ACTOR_ENGINE_INTERNALS_H
#define COS_ACTOR_ENGINE_INTERNALS_H

#include "actor/engine/js.h"

/* Makes the context, for actors with that much memory and stack. NULL, or what went wrong. */
const char *internals_start(size_t memory, size_t stack);

/* True of the version whose C++ types we know. Shortcuts that need those are for it alone. */
bool internals_are_known(void);

/* `text` is ASCII with no NUL; or for that version, any Latin-1. The public way goes by UTF-16. */
JSStringRef internals_new_narrow(struct span text);

/*
 * Every API call takes the engine's lock, which is cheap only if it is held already. Giving up the
 * outermost hold runs the promise jobs. A native begins with none, and runs none when it ends.
 */
void internals_lock(void);
void internals_unlock(void);

/* Has `function` called, once the jobs have run, with each promise whose rejection is unhandled. */
void internals_on_unhandled(JSValueRef function);

/* Collects garbage now: all of it, or what was made since the last time. */
void internals_collect(bool full);

/* Drops what the engine has learnt about each function, but not its compiled code. */
void internals_unlink_code(void);

/* Runs what the engine has put off, such as the callbacks of a FinalizationRegistry. */
void internals_run_deferred(void);

#endif
