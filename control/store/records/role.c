#include "store/records/role.h"

#include <stddef.h>

const char *const role_names[] = { NULL, "use", "build", "owner", NULL };

const char *role_name(enum role role)
{
    return role_names[role];
}

enum role role_shared_as(struct span name)
{
    for (enum role role = ROLE_USE; role <= ROLE_BUILD; role++)
        if (span_is(name, role_name(role)))
            return role;
    return ROLE_NONE;
}
