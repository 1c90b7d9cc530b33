/* Whether a user may store more: under their cap (usage.h), and in Redis (store/redis/room.h). */
#ifndef COS_STORE_GADGETS_CLAIMS_H
#define COS_STORE_GADGETS_CLAIMS_H

#include "store/gadgets/usage.h"

/* If it `follows` Redis's capacity, the cap is no more than a quarter of that. */
void claims_open(uint64_t cap, bool follows);
int64_t claims_cap(void);

/*
 * How much more the user may add now, which is negative if they are over a limit. `slack` is added
 * to the room in Redis.
 */
int64_t claims_left(const struct usage *usage, int64_t slack);

/* Whether it is their cap, rather than the room in Redis, by which they may not add `bytes`. */
bool claims_meet_cap(const struct usage *usage, int64_t bytes);

/* Why they may not add `bytes`. The text lasts until the next call here. */
const char *claims_refusal(const struct usage *usage, int64_t bytes);

/*
 * Making room can itself take a little, such as a method that deletes. So each of these purposes
 * has a small allowance a day past the limits.
 */
#define GRACE_CODE "code"
#define GRACE_CALLS "calls"

/*
 * `done` gets no fault if `user` may add about `bytes`, which then count until `pool` has ended and
 * they have been measured. `grace` is one of the above, or NULL.
 */
void claim_room(struct pool *pool, const char *user, size_t bytes, const char *grace,
                value_cb *done, void *arg);

/*
 * For a read that may have to be remembered. `done` gets a fault only once the user is an eighth
 * past their cap, or Redis has no room at all.
 */
void claim_margin(const char *user, value_cb *done, void *arg);

/*
 * For a deletion of something of `user`'s: pass it room_given_back() and what this returns. `done`
 * gets its outcome once the room can be used again.
 */
void *giving_back(const char *user, value_cb *done, void *arg);
value_cb room_given_back;

#endif
