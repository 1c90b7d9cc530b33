/* Promise jobs, and what becomes of an error that nobody catches. */
#ifndef COS_ACTOR_ENGINE_JOBS_H
#define COS_ACTOR_ENGINE_JOBS_H

#include "actor/engine/js.h"

void jobs_init(void);

/* Runs jobs until none is left, and logs the rejections that nobody handled. Not from a native. */
void jobs_run(void);

/* If `result` is NULL, logs what was thrown. */
void js_check(JSValueRef result);

/* An error's text and stack, or any other value as a string. Never throws. The caller frees it. */
char *js_describe(JSValueRef thrown);

/* Throws the Error for a write that a limit has refused. */
JSValueRef js_throw_refusal(const char *reason);

/*
 * True if that has been thrown since the jobs last ran. Once they have, the running errand has been
 * told if it rejected a promise that has no handler.
 */
bool jobs_may_lose_write(void);

#endif
