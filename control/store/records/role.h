/* What a person is to a gadget. */
#ifndef COS_STORE_RECORDS_ROLE_H
#define COS_STORE_RECORDS_ROLE_H

#include "base/span.h"

/* Each includes those before it. */
enum role { ROLE_NONE, ROLE_USE, ROLE_BUILD, ROLE_OWNER };

extern const char *const role_names[];

/* NULL for ROLE_NONE. */
const char *role_name(enum role role);

/* One that can be given, "use" or "build"; otherwise ROLE_NONE. */
enum role role_shared_as(struct span name);

static inline enum role role_lower(enum role a, enum role b)
{
    return a < b ? a : b;
}

#endif
