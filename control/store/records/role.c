#include "store/records/role.h"

#include <stddef.h>

const char *const role_names[] = { NULL, "use", "build", "owner", NULL };

const char *role_name(enum role role)
{
    return role_names[role];
}
