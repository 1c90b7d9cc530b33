/* Which of GadgetApi's methods each role has. A new method is the owner's alone until it is listed.
 */
#ifndef COS_KERNEL_SHARING_ROLES_H
#define COS_KERNEL_SHARING_ROLES_H

#include <stdbool.h>

#include "kernel/sharing/graph.h"

bool role_may_call(enum role role, const char *method);

#endif
