/* What users have, from their sizes (sizes.h). Each costs the same however much that is. */
#ifndef COS_STORE_GADGETS_OVERVIEW_H
#define COS_STORE_GADGETS_OVERVIEW_H

#include "store/redis/store.h"

/*
 * Gives how many gadgets the user would own with those that are `coming`, which are borrowed. Up to
 * `enough` the number may be too high.
 */
void store_count_gadgets(const char *user, const struct texts *coming, uint64_t enough,
                         value_cb *done, void *arg);

/* Gives the API's StorageUse. */
void store_get_storage(const char *user, value_cb *done, void *arg);

/* Gives `page` back, with `storage` added to each of its `users` by their id, `user`. */
void store_add_storage(json_t *page, value_cb *done, void *arg);

#endif
