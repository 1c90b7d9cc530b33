/*
 * Compiles a gadget's modules away from its heap.
 *
 * Parsing takes several times the memory that the result does, and leaves the result scattered over
 * all of it. So it is done by a second QuickJS runtime, whose memory is dropped whole, and only the
 * result is copied in. That bytecode never leaves the process.
 */
#ifndef COS_ACTOR_ENGINE_COMPILER_H
#define COS_ACTOR_ENGINE_COMPILER_H

#include "actor/engine/js.h"

/* Before the fork. */
void compiler_init(void);

/* Gives what JS_Eval() would for a module that is only compiled. A NUL must follow `source`. */
JSValue compiler_compile(const char *name, struct span source);

/* Gives the memory back. Later modules are compiled in the heap, as very large ones always are. */
void compiler_release(void);

#endif
