/*
 * The database's file, whose page N is the field `pN`. A page that is written is kept in a block
 * (blocks.h) until it is committed, so a transaction can change more than fits in memory.
 * Other pages are cached in clean.h, never by the store.
 */
#ifndef COS_ACTOR_SQL_PAGES_H
#define COS_ACTOR_SQL_PAGES_H

#include <sqlite3.h>
#include <stdint.h>

enum { SQL_PAGE_SIZE = 4096 };

/* For the VFS. */
void pages_open(void);
int pages_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset);
int pages_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset);
int pages_truncate(sqlite3_file *file, sqlite3_int64 size);
int pages_size(sqlite3_file *file, sqlite3_int64 *size);
int pages_close(sqlite3_file *file); /* every page is about to go */

/* How many pages the file has, while it is open. */
uint32_t pages_stored(void);

/* What it would add to the store's sum to have `count` pages; negative for fewer. */
int64_t pages_growth(uint32_t count);

/* For the store (struct store_follower). */
void pages_stage(void);
void pages_committed(void);

#endif
