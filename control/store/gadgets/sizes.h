/*
 * What each user stores, as Redis has it: a size for each of their gadgets and agents, one for
 * their own keys, and the sums. A size is always measured afresh and never added to, so it cannot
 * drift. usage.h decides when.
 */
#ifndef COS_STORE_GADGETS_SIZES_H
#define COS_STORE_GADGETS_SIZES_H

#include "store/redis/store.h"

/* A size, or a sum of them. */
struct size {
    int64_t bytes;
    int64_t data; /* the part that is gadgets' own data */
    int64_t gadgets;
};

/* False unless `key`, which has no prefix, is one of those that are measured. */
bool subject_of_key(struct span key, struct key_subject *subject);

/* Adds those of a gadget's to the last command, but for its record. */
void sizes_extend_with_keys(struct query *query, const char *gadget);

struct sizing {
    struct key_subject subject;
    /* Whose it is, and in whose sum it was. Either is empty for nobody. */
    char owner[ID_SIZE], payer[ID_SIZE];
    struct size before, size;
    bool overtaken; /* it has to be settled for this user again */
};

/* Fills in `owner` and `payer`. */
void sizes_look_up(struct sizing *sizing, value_cb *done, void *arg);

/*
 * The same for each, and brings `user`'s sizes of them up to date. One that is another's is only
 * removed, and one that is still in another's sum is not added.
 */
void sizes_settle(const char *user, struct sizing *sizings, size_t count, struct size *sum,
                  value_cb *done, void *arg);

/* Adds a command whose elements are the user's sum, and then the sizes of any ids that follow. */
void sizes_add_read(struct query *query, const char *user);
struct size reply_size(const redisReply *reply);

#endif
