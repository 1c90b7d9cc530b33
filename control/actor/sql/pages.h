/* A SQLite VFS with one file, the database, whose page N is the field `pN`. It opens no other. */
#ifndef COS_ACTOR_SQL_PAGES_H
#define COS_ACTOR_SQL_PAGES_H

#include <stdint.h>

enum { SQL_PAGE_SIZE = 4096 };

/* Returns the name under which it is now registered. */
const char *pages_register(void);

/* How many pages the store holds, while the database is open. */
uint32_t pages_stored(void);

/* What it would add to the quota's sum to hold `count` pages instead; negative for fewer. */
int64_t pages_growth(uint32_t count);

#endif
