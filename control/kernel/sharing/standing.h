/* A user's groups and suspension, which bear on every gadget. */
#ifndef COS_KERNEL_SHARING_STANDING_H
#define COS_KERNEL_SHARING_STANDING_H

#include "kernel/core/principal.h"
#include "store/users/users.h"

enum { GROUPS_MAX = 1024 };

extern const struct fault fault_suspended;

/* A group's name, trimmed and folded as a user's is; or NULL, with `fault`. */
json_t *group_name(struct span name, struct fault *fault);

/*
 * As user_find(), and notes that the user is now in exactly `groups`, which are separated by
 * commas. That costs no round trip of its own unless they have changed, or are due for renewal.
 */
void standing_find_user(struct span name, struct span groups, user_cb *done, void *arg);

void standing_suspend(struct principal *who, const struct user *user, bool suspended,
                      value_cb *done, void *arg);

/* Acts on a RECALL_STANDING (store/nodes/recall.h). */
void standing_recheck(const json_t *subject);

#endif
