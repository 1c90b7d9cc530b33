/* What actions and bindings look like to gatekeepers and to people, and their bounds. No I/O. */
#ifndef COS_KERNEL_ACTIONS_SHAPES_H
#define COS_KERNEL_ACTIONS_SHAPES_H

#include <stdbool.h>

#include "store/records/action.h"
#include "store/records/binding.h"

enum { ACTION_BYTES_MAX = 4 * 1024 * 1024 };

/*
 * Adds the stored size of `value`, which it takes, to `size`. False, with a fault about `what`, if
 * it is not plain JSON or the sum would be over ACTION_BYTES_MAX.
 */
bool shape_measure(json_t *value, const char *what, int64_t *size, struct fault *fault);

/* Each is a new value, with the parts that the action has. */
json_t *shape_for_gatekeeper(const struct action *action);
json_t *shape_for_person(const struct action *action, bool waiting);

/* For the action's person, while they cannot be verified: enough to reject it. */
json_t *shape_hidden(const struct action *action, bool waiting);

json_t *shape_binding(const struct binding *binding);

/* An array of those, by name. */
json_t *shape_bindings(struct bindings bindings);

#endif
