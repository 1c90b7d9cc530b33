/*
 * The connection, and how its transactions follow the store's. The first write after a commit
 * begins a SQLite transaction, which lasts until the turn has ended and another
 * runs SQL, or the store commits. Each of the store's
 * transactions gets a savepoint when it first writes.
 */
#ifndef COS_ACTOR_SQL_DATABASE_H
#define COS_ACTOR_SQL_DATABASE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* Opens it on first use, and again after deleteAll(). */
sqlite3 *database_get(void);

/*
 * Call before a gadget's statements. Turns may share a commit of the store, but must not share
 * SQLite's: deferred keys and `PRAGMA foreign_keys` would depend on timing.
 */
void database_enter(void);

/* Called before it is closed, to finalize every statement that was prepared on it. */
extern void (*database_closing)(void);

/*
 * Around a statement that writes, which must have ended in between. `failure` is its error, or
 * NULL. Each returns NULL, or the quota's message if the statement is refused or has been undone.
 *
 * A failure that rolls back earlier statements too ends the actor: the gadget believes in those.
 */
const char *database_begin_write(void);
const char *database_end_write(const char *failure);

/* The bytes of the pages in use. */
int64_t database_size(void);

/*
 * Frees the cached pages, for when memory is short. It allocates nothing, so malloc() may
 * call it at any moment and on any thread, also while SQLite runs or before anything has started.
 */
void database_shrink(void);

#endif
