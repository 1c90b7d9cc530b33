/* Whom a resource's owner has named as its readers. Nothing here checks who is asking. */
#ifndef COS_STORE_USERS_READERS_H
#define COS_STORE_USERS_READERS_H

#include "store/records/scope.h"
#include "store/redis/store.h"

enum { READER_LISTS_MAX = 1000 }; /* for each user */

/* `scope` names the owner and the resource. Each gives the old names. */
void store_get_readers(const struct scope *scope, value_cb *done, void *arg);
void store_set_readers(const struct scope *scope, const json_t *names, const json_t *entry,
                       value_cb *done, void *arg);

#endif
