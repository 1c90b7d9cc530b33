#ifndef COS_ACTOR_SQL_FUNCTIONS_H
#define COS_ACTOR_SQL_FUNCTIONS_H

#include <sqlite3.h>

/* Adds the everyday functions of workerd's SQLite that the system's is too old to have. */
void functions_add_missing(sqlite3 *db);

#endif
