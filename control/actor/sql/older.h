/* With a SQLite older than workerd's, what it lacks must be an error that says so, never a NULL. */
#ifndef COS_ACTOR_SQL_OLDER_H
#define COS_ACTOR_SQL_OLDER_H

#include <sqlite3.h>

#include "base/buf.h"

/* Puts checks in front of the built-in functions that answer NULL to what they do not know. */
void older_guard(sqlite3 *db);

/* Adds the version to the text of the last failure, if a newer SQLite might not have failed. */
void older_explain(sqlite3 *db, struct buf *text);

#endif
