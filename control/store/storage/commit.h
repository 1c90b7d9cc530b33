/* An actor's writes as Redis commands, and what the replies say about its honesty. No I/O. */
#ifndef COS_STORE_STORAGE_COMMIT_H
#define COS_STORE_STORAGE_COMMIT_H

#include "store/storage/lease.h"

/* The payload of a WRITE. With no field, it stands for a CLEAR. */
struct write {
    struct span field, value;
    uint32_t old_len; /* as the actor states it */
};

bool write_take(struct span *in, struct write *write);

/* The quota in use after `write`, if the value that it replaces is `old_len` long. */
uint64_t write_apply(const struct write *write, uint64_t old_len, uint64_t used);

/* `writes` is a sequence of such payloads. */
void commit_add(struct query *query, const struct lease *lease, struct span writes);

/*
 * Steps `replies` past those to commit_add()'s commands, and brings `used` up to date. False if a
 * stated length was wrong; `used` is then no lower than the truth.
 */
bool commit_check(struct span writes, redisReply ***replies, uint64_t *used);

#endif
