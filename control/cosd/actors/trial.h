/* Compiles a gadget's code and tries whether it loads, in an actor with no storage, bindings or
 * log. */
#ifndef COS_COSD_ACTORS_TRIAL_H
#define COS_COSD_ACTORS_TRIAL_H

#include "data/fault.h"

/* See kernel.code_try and kernel.code_compile. */
void trial_run(const char *user, json_t *files, value_cb *done, void *arg);
void trial_compile(const char *user, json_t *files, value_cb *done, void *arg);

#endif
