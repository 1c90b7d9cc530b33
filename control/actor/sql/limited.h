/* UPDATE and DELETE with a LIMIT, which workerd's SQLite can parse and conda-forge's cannot. */
#ifndef COS_ACTOR_SQL_LIMITED_H
#define COS_ACTOR_SQL_LIMITED_H

#include <sqlite3.h>

/* As sqlite3_prepare_v2(), with `len` at least 0. It moves such a LIMIT to a subquery if it must.
 */
int limited_prepare(sqlite3 *db, const char *text, int len, sqlite3_stmt **statement,
                    const char **tail);

#endif
