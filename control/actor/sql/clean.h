/*
 * Copies of the database's pages as cosd has them. SQLite's own cache stays small, because that one
 * cannot be emptied while a statement runs, and its size is also that of each sort.
 */
#ifndef COS_ACTOR_SQL_CLEAN_H
#define COS_ACTOR_SQL_CLEAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* However short memory is, a page that is put outlasts the next this many, or clean_shrink(). */
enum { CLEAN_LEAST = 256 };

/* Keeps it within that many pages from now on. */
void clean_limit(size_t pages);

/* How many more pages it would take without dropping one. */
size_t clean_room(void);

bool clean_has(uint32_t number);

/* Copies a part of the page, if it is here. */
bool clean_read(uint32_t number, void *out, size_t offset, size_t len);

void clean_put(uint32_t number, const void *page);
void clean_forget(uint32_t number);
void clean_forget_all(void);

/* As database_shrink(). For a while it then grows to only half of what it held. */
void clean_shrink(void);

#endif
