/* Every user, by name. store_find_user() adds them. */
#ifndef COS_STORE_USERS_DIRECTORY_H
#define COS_STORE_USERS_DIRECTORY_H

#include "store/redis/store.h"

/*
 * Gives {users: [{user, name}], cursor}: those after `cursor` whose name holds `part`, whatever its
 * ASCII case. One call looks at a bounded number, so a page may be short.
 */
void store_list_users(struct span part, struct span cursor, value_cb *done, void *arg);

#endif
