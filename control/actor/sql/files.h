/*
 * SQLite's VFS. The database is pages.h. Every other file, such as a journal or a part of a large
 * sort, is temporary, and is kept in blocks (blocks.h).
 */
#ifndef COS_ACTOR_SQL_FILES_H
#define COS_ACTOR_SQL_FILES_H

/* Returns the name under which it is now registered. */
const char *files_register(void);

/* After a commit. SQLite keeps the journal of its savepoints, though nothing in it counts any more.
 */
void files_tidy(void);

/* Until this is called 'now' stands still, so that it is the same on older.c's connection. */
void files_let_time_pass(void);

#endif
