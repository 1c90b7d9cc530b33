/*
 * The runtime's own code, loaded on first use so that a gadget pays only for what it touches.
 *
 * "lib:NAME" is js/lib/NAME.ts, compiled to bytecode by the build. "native:NAME" is an object of C
 * functions, listed in actor/natives.c and typed in js/native/NAME.d.ts. Libraries import both by
 * those names; gadgets can import neither.
 */
#ifndef COS_ACTOR_ENGINE_LIBRARY_H
#define COS_ACTOR_ENGINE_LIBRARY_H

#include "actor/engine/js.h"

struct native {
    const char *name;
    const JSCFunctionListEntry *functions;
    size_t count;
    void (*init)(void); /* may be NULL; runs once, on first import */
};

struct library {
    const char *name;
    size_t size;
    const char *bytecode;
};

/* Made by the build. It ends with a NULL. */
extern const struct library libraries[];

/* Before anything is loaded. `table` ends with a NULL, and is kept. */
void library_set_natives(const struct native *const *table);

/* What "lib:NAME" or "native:NAME" exports, or an exception. */
JSValue library_load(const char *name);

/* Calls the function that a library exports as `function`. */
JSValue library_call(const char *name, const char *function, int argc, JSValueConst *argv);

#endif
