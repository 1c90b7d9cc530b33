/* Tries whether a gadget's code loads, in an actor that has no storage, bindings or log. */
#ifndef COS_COSD_ACTORS_TRIAL_H
#define COS_COSD_ACTORS_TRIAL_H

#include "data/fault.h"

/* See kernel.code_try. */
void trial_run(const char *user, json_t *files, value_cb *done, void *arg);

#endif
