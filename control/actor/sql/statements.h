/* Prepared statements, kept by their text for the next query that has it. */
#ifndef COS_ACTOR_SQL_STATEMENTS_H
#define COS_ACTOR_SQL_STATEMENTS_H

#include <sqlite3.h>

#include "base/span.h"

/* Removes and returns the statement that was kept for exactly this text, or NULL. */
sqlite3_stmt *statements_take(struct span text);

/* Resets the statement and keeps it, or finalizes it. */
void statements_give(sqlite3_stmt *statement);

void statements_clear(void);

#endif
