/* What holds of a user on every gadget: their groups, and whether they are suspended. */
#ifndef COS_STORE_USERS_STANDINGS_H
#define COS_STORE_USERS_STANDINGS_H

#include "op/op.h"
#include "store/records/grant.h"
#include "store/redis/store.h"

OP_RESULT(standing, struct standing);

/*
 * Groups are kept under the user's name, so that they can be read in the round trip that finds the
 * user's id. Gives NULL if there are none.
 */
void store_get_groups(const char *name, standing_cb *done, void *arg);

/* `entry` is NULL if only `expires` changes. Gives what was replaced, or NULL. */
void store_set_groups(const struct standing *standing, const json_t *entry, standing_cb *done,
                      void *arg);

/* Brings this node's copy of the suspensions up to date: one small read, unless they changed. */
void suspensions_refresh(value_cb *done, void *arg);
bool suspensions_include(const char *user);

/* Also updates the copy. */
void store_set_suspended(const char *user, bool suspended, const json_t *entry, value_cb *done,
                         void *arg);

/* For standings that have their `user` and `name`. The second takes the replies to the first. */
void standings_add_read(struct query *query, const struct standings *standings, bool with_groups);
void standings_fill(redisReply **replies, const struct standings *standings, bool with_groups);

/*
 * A review is a note that a user's standing falls at some time. The two setters above leave them.
 * Gives the earliest, as {id, user, due}, or NULL.
 */
void store_next_review(value_cb *done, void *arg);
void store_remove_review(const char *id, value_cb *done, void *arg);

#endif
