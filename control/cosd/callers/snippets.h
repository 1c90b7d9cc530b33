/* The code that agents are running on this node: one fresh actor for each call, with no storage. */
#ifndef COS_COSD_CALLERS_SNIPPETS_H
#define COS_COSD_CALLERS_SNIPPETS_H

#include "kernel/core/principal.h"

/* As kernel/core/kernel.h describes them. */
void snippet_run(struct principal *agent, struct span code, json_t *env, value_cb *done, void *arg);
void snippets_stop(const char *agent, const char *reason);

/* Stops those whose sign-in has been revoked, or whose user is suspended. */
void snippets_stop_revoked(void);

#endif
