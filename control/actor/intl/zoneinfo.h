/* The system's time zone database as it was at build time. ICU's own copy may be years older. */
#ifndef COS_ACTOR_INTL_ZONEINFO_H
#define COS_ACTOR_INTL_ZONEINFO_H

#include "base/span.h"

/*
 * Finds a zone's TZif file, whatever the letter case of `name`, and gives its proper name too.
 * The file "+VERSION" holds the database's version.
 */
bool zoneinfo_find(const char *name, const char **proper_name, struct span *file);

#endif
