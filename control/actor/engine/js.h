/*
 * The actor's one JavaScriptCore context, and small helpers around it.
 *
 * A value lives for as long as it is on the C stack. Anywhere else it needs js_keep(). A function
 * that gives NULL or false has thrown: return that from a native, or take it with js_caught().
 * No allocation fails: an actor that runs out of memory ends there and then.
 */
#ifndef COS_ACTOR_ENGINE_JS_H
#define COS_ACTOR_ENGINE_JS_H

#include <JavaScriptCore/JavaScript.h>

#include "base/buf.h"

extern JSGlobalContextRef js;
extern JSValueRef js_undefined;

/* Values, as the last two arguments of js_call() and the like. */
#define ARGUMENTS(...)                                                                             \
    COUNT_OF(((JSValueRef[]){ __VA_ARGS__ })), (JSValueRef[])                                      \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

JSValueRef js_keep(JSValueRef value); /* gives `value` */
void js_drop(JSValueRef value);       /* NULL is fine */

/* Throws `new name(message)`, where `name` is a built-in error class. Both give NULL. */
PRINTF_LIKE(2, 3) JSValueRef js_throw(const char *name, const char *format, ...);
JSValueRef js_throw_value(JSValueRef value);
JSValueRef js_caught(void);

JSValueRef js_call(JSValueRef function, size_t argc, const JSValueRef *argv);

/* Runs a global script. Its stack frames name `file`. */
JSValueRef js_evaluate(JSValueRef source, const char *file);

/* For the runtime's own objects, which do not throw. */
JSValueRef js_get(JSValueRef object, const char *name);
JSValueRef js_get_at(JSValueRef array, size_t index);
size_t js_get_length(JSValueRef array);
void js_set(JSValueRef object, const char *name, JSValueRef value);
void js_set_at(JSValueRef array, size_t index, JSValueRef value);

JSValueRef js_new_object(void); /* with no prototype, like the next: no setter can get in the way */
JSValueRef js_new_array(void);
JSValueRef js_new_bool(bool value);
JSValueRef js_new_number(double value);
JSValueRef js_new_bytes(struct span bytes);  /* a Uint8Array, copied */
JSValueRef js_new_buffer(struct span bytes); /* an ArrayBuffer, copied */

/* A typed array over memory that is never freed. */
JSValueRef js_share(JSTypedArrayType type, void *memory, size_t size);

/* The runtime's libraries pass these as what they are, so none throws. */
bool js_get_bool(JSValueRef value);
double js_get_number(JSValueRef value);
int32_t js_get_int(JSValueRef value);
size_t js_get_size(JSValueRef value);

/* The bytes of an ArrayBuffer or a typed array, valid until script next runs; or throws. */
bool js_get_bytes(JSValueRef value, struct span *out);

/* ---- Text: UTF-8, in which a lone surrogate takes three bytes like its neighbours ---- */

JSValueRef js_new_string(struct span text);
JSValueRef js_new_units(const JSChar *units, size_t count);

/* Frees `json`, which must be well-formed. */
JSValueRef js_parse(struct buf *json);

/* Appends `value` as a string, or throws. */
bool js_put_text(struct buf *out, JSValueRef value);

/* The same, with a NUL after it. Free it with js_free_text(). */
bool js_get_text(JSValueRef value, struct span *out);
void js_free_text(struct span text);

#endif
