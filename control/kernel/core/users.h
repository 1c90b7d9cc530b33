/* Users exist from their first mention. Names ignore ASCII letter case and surrounding spaces. */
#ifndef COS_KERNEL_CORE_USERS_H
#define COS_KERNEL_CORE_USERS_H

#include "store/users/users.h"

/* Owns what the operator creates. No outside identity may claim this name. */
#define USER_OPERATOR "operator"

enum { USER_NAME_MAX = 256 };

/* The normal form of a user's or group's name, which the caller frees; or NULL, with `fault`. */
char *name_fold(struct span name, const char *what, struct fault *fault);

void user_find(struct span name, user_cb *done, void *arg);

bool user_is_admin(const char *name);

#endif
