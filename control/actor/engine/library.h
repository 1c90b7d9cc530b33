/*
 * The runtime's own code, loaded on first use so that a gadget pays only for what it touches.
 *
 * "lib:NAME" is js/lib/NAME.ts, bundled by the build. "native:NAME" is an object of C functions,
 * listed in actor/start.c and typed in js/native/NAME.d.ts. Libraries import both by those names;
 * gadgets can import neither.
 */
#ifndef COS_ACTOR_ENGINE_LIBRARY_H
#define COS_ACTOR_ENGINE_LIBRARY_H

#include "actor/engine/js.h"

enum { NATIVE_ARGUMENTS = 10 };

/* `argv` has NATIVE_ARGUMENTS values: those that were not passed are undefined. */
struct native_function {
    const char *name;
    JSValueRef (*run)(const JSValueRef *argv);
};

struct native {
    const char *name;
    const struct native_function *functions;
    size_t count;
    void (*init)(JSValueRef exports); /* may be NULL; runs once, on first import */
};

struct library {
    const char *name, *source;
};

/* Made by the build. It ends with a NULL. */
extern const struct library libraries[];

/* Before anything is loaded. `table` ends with a NULL, and is kept. */
void library_set_natives(const struct native *const *table);

/* It lasts for ever, and so must `function`. */
JSValueRef library_new_function(const struct native_function *function);

/* What "lib:NAME" or "native:NAME" exports, or an exception. */
JSValueRef library_load(const char *name);

/* Calls the function that a library exports as `function`. Both names are string constants. */
JSValueRef library_call(const char *name, const char *function, size_t argc,
                        const JSValueRef *argv);

#endif
