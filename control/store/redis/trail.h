/*
 * While a backup reads a large hash a page at a time, each transaction that changes the hash also
 * says how, in a list under the same hash tag. The backup makes that list, and takes from it; at
 * other times there is none, and nothing is written. backup/follow.h is the other end.
 */
#ifndef COS_STORE_REDIS_TRAIL_H
#define COS_STORE_REDIS_TRAIL_H

#include "store/redis/query.h"

/*
 * Adds one command, whose reply is how many entries are waiting. The tag is `letter`:`id`. The
 * entry has the key's name after the tag, which is `place`:`kind`, and then `change`.
 */
void trail_add(struct query *query, const char *letter, const char *id, const char *place,
               const char *kind, struct span change);

#endif
