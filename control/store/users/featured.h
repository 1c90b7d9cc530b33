/* The blueprints that admins show to everyone. Nothing here checks who is asking. */
#ifndef COS_STORE_USERS_FEATURED_H
#define COS_STORE_USERS_FEATURED_H

#include "store/redis/store.h"

enum { FEATURED_MAX = 100 };

/*
 * `record` is the blueprint's, or just {id} to stop featuring it. If that is how things stand
 * already, nothing is written, not even `entry`.
 */
void store_set_featured(const json_t *record, bool featured, json_t *entry, value_cb *done,
                        void *arg);

/*
 * Gives them in the order in which they were featured: the record of a published one, and {id} for
 * an installed one. Those that have been deleted are forgotten.
 */
void store_list_featured(value_cb *done, void *arg);

#endif
