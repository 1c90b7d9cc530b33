/*
 * The actor's one QuickJS context, and small helpers around it. As in QuickJS, a JSValueConst is
 * borrowed, and a JSValue that is returned is owned by the caller.
 *
 * No allocation fails: an actor that passes its memory limit ends there and then.
 */
#ifndef COS_ACTOR_ENGINE_JS_H
#define COS_ACTOR_ENGINE_JS_H

#include <quickjs.h>

#include "base/buf.h"

extern JSContext *js;

/* Creates the context, before the fork. */
void js_init(void);

/* After the fork: a fresh Math.random(), and the heap's limit. */
void js_enter_child(size_t memory_limit);

/* Runs promise jobs until none is left, then logs the rejections that nobody handled. */
void js_run_jobs(void);

/* Frees `result`; if it is JS_EXCEPTION, logs what was thrown. */
void js_check(JSValue result);
void js_log_thrown(const char *lead, JSValueConst thrown);
void js_drop_exception(void);

/* Calls `function`, and logs what it throws. */
void js_call_logged(JSValueConst function, JSValueConst self, int argc, JSValueConst *argv);

/* An error's text and stack, or any other value as a string. Never throws. The caller frees it. */
char *js_describe(JSValueConst thrown);

/* Throws `new name(message)`, where `name` is a built-in error class. Returns JS_EXCEPTION. */
PRINTF_LIKE(2, 3) JSValue js_throw(const char *name, const char *format, ...);

/* Throws the Error for a write that a limit has refused. */
JSValue js_throw_refusal(const char *reason);

/* If one of those has rejected a promise that has no handler, tells the running errand. */
void js_notice_lost_writes(void);

JSValue js_global(const char *name);
JSValue js_new_string(struct span utf8);
JSValue js_new_bytes(struct span bytes); /* a Uint8Array, copied */

/* The bytes of an ArrayBuffer, typed array or DataView, valid until script next runs; or throws. */
bool js_get_bytes(JSValueConst value, struct span *out);

/* `value` as a NUL-terminated UTF-8 string, or throws. Free it with js_free_text(). */
bool js_get_text(JSValueConst value, struct span *out);
void js_free_text(struct span text);

/* Frees what JS_GetOwnPropertyNames() gave. */
void js_free_names(JSPropertyEnum *names, uint32_t count);

#endif
