/*
 * The gadget's fields (docs/protocol.md) as the actor sees them: what cosd holds, with the writes
 * that are not yet committed on top. A read that misses the cache blocks until cosd answers.
 *
 * An empty value is no value. A value that is returned is valid until the next call here.
 */
#ifndef COS_ACTOR_STORAGE_STORE_H
#define COS_ACTOR_STORAGE_STORE_H

#include "base/buf.h"

void store_start(uint64_t quota, uint64_t used);

/*
 * Appends the writes so far, and a COMMIT, to host_out; those of an open transaction wait. Call it
 * between turns, before any session's output. It costs nothing if there is nothing to commit.
 */
void store_commit(void);

struct span store_get(struct span name);

/* If the first of `names` would miss, fetches as many of them as one answer holds. */
void store_prefetch(const struct span *names, size_t count);

/* `k` fields from `start` (or from just after it) up to, not including, `end`. */
struct store_range {
    struct span start, end;
    bool after, reverse;
};

/*
 * Appends name and value items for the first fields in the range, at most `limit` and about 1 MiB,
 * and returns how many: 0 only if there is none. A miss reads ahead for `wanted` fields.
 */
size_t store_list(struct store_range range, size_t limit, size_t wanted, struct buf *out);

/* Returns NULL; or, having changed nothing, a message that names the limit in the way. */
const char *store_put(struct span name, struct span value);

/* Deletes every field. Not inside a transaction. */
void store_clear(void);

/*
 * Transactions nest. Only one that `may_wait` can stay open across store_commit(); the writes
 * before it then commit without it.
 */
void store_begin(bool may_wait);
void store_end(bool keep);
unsigned store_depth(void);

/* SQLite, which holds pages back and undoes its own writes, follows the store through these. */
struct store_follower {
    void (*flush)(void);                    /* end its transaction; none of the store's is open */
    void (*stage)(void);                    /* call store_stage_page() for what has changed */
    void (*committed)(void);                /* and cosd's answers now show the same */
    void (*end)(unsigned depth, bool keep); /* the transaction at that depth is ending */
    int64_t (*growth)(void); /* what flush() and stage() would add to the quota's sum */
    void (*clear)(void);     /* every page is about to go */
};

void store_follow(const struct store_follower *follower);

/*
 * The follower's growth so far. There is no way to refuse it: far past the quota, the actor ends
 * with that limit's message.
 */
void store_expect(int64_t growth);

/* It knows `old_size`, so nothing is read. store_get() will not show the new value. */
void store_stage_page(struct span name, struct span value, size_t old_size);

/* False while 64 MiB more would still fit in the quota. */
bool store_near_quota(void);

/* The quota's message, if the fields, the follower's growth and `extra` bytes would pass it. */
const char *store_check_quota(int64_t extra);

#endif
