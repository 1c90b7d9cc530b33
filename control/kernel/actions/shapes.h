/* What actions and bindings look like to gatekeepers and to people, and their bounds. No I/O. */
#ifndef COS_KERNEL_ACTIONS_SHAPES_H
#define COS_KERNEL_ACTIONS_SHAPES_H

#include <stdbool.h>

#include "data/fault.h"

enum { ACTION_BYTES_MAX = 4 * 1024 * 1024, TITLE_BYTES_MAX = 512 };

/*
 * Adds the stored size of `value` to `size`. False, with a fault about `what`, if it is not plain
 * JSON or the sum would be over ACTION_BYTES_MAX.
 */
bool shape_measure(json_t *value, const char *what, size_t *size, struct fault *fault);

/* A gatekeeper's text as one short line, for a list. NULL if it is not a string, or is blank. */
json_t *shape_line(const json_t *text);

/* Each is a new value, from what ledger_load() gave. */
json_t *shape_for_gatekeeper(const json_t *action);
json_t *shape_for_person(const json_t *action, bool waiting);

/* For the action's person, while they cannot be verified: enough to reject it. */
json_t *shape_hidden(const json_t *action);

json_t *shape_binding(const json_t *binding);

#endif
