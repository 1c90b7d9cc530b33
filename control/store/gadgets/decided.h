/* Hints to the latest closed actions that were one user's to decide, in whichever gadget. */
#ifndef COS_STORE_GADGETS_DECIDED_H
#define COS_STORE_GADGETS_DECIDED_H

#include "store/redis/store.h"

/* Commands for before the transaction that closes `head`, or closes it again after a revert. */
void decided_add_hint(struct query *query, const char *gadget, const json_t *head);

/* Gives up to `limit` of [{gadget, id, cursor}], the last closed first, from after `cursor`. */
void decided_list(const char *user, struct span cursor, size_t limit, value_cb *done, void *arg);

#endif
