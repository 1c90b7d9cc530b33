/* Hints to the latest closed actions that were one user's to decide, in whichever gadget. */
#ifndef COS_STORE_GADGETS_DECIDED_H
#define COS_STORE_GADGETS_DECIDED_H

#include "op/op.h"
#include "store/records/action.h"
#include "store/redis/store.h"

/* Commands for before the transaction that closes `action`, or closes it again after a revert. */
void decided_add_hint(struct query *query, const char *gadget, const struct action *action);

struct decided {
    const char *gadget, *cursor;
    int64_t id;
};
ARRAY(decideds, struct decided);

struct decided_list {
    struct pool *pool;
    struct decideds all;
};
OP_RESULT(decided_list, struct decided_list);

/* Gives up to `limit` of them, the last closed first, from after `cursor`. */
void store_list_decided(const char *user, struct span cursor, size_t limit, decided_list_cb *done,
                        void *arg);

#endif
