/*
 * The right to commit to one gadget's storage. Taking it renames the storage's keys to a new epoch,
 * so that whoever held it before can only write to orphans, and finds that out from the missing
 * sentinel. docs/storage.md has the argument.
 */
#ifndef COS_STORE_STORAGE_LEASE_H
#define COS_STORE_STORAGE_LEASE_H

#include "store/redis/store.h"

struct lease {
    char gadget[ID_SIZE];
    char owner[ID_SIZE]; /* whose turns at Redis it takes */
    char epoch[EPOCH_SIZE];
    uint64_t used;  /* bytes of quota */
    bool misstated; /* one of the gadget's actors has lied about a length */
    bool followed;  /* by a backup, when last seen (store/redis/trail.h) */

    /* A large commit: how many pieces are stored, and whether it has been made. */
    uint64_t pieces, applied;
    bool applying;
};

/*
 * Fills in `lease`, whose `gadget` and `owner` the caller has set and which must last until `done`.
 * Gives {record, bindings: [name]} as they were at that moment. The fault has CAUSE_ELSEWHERE if
 * another live node runs the gadget.
 */
void lease_take(struct lease *lease, value_cb *done, void *arg);
extern const struct fault fault_elsewhere;

/* Gives the same as it is now, with the `epoch`; no `record` if the gadget is gone. */
void lease_get_setup(const char *gadget, value_cb *done, void *arg);

/* Gives {node, run, link} if another live node has the lease, and otherwise NULL. It is a hint. */
void lease_find_holder(const char *gadget, value_cb *done, void *arg);

/* Lets other nodes take it, and removes anything that was written to orphans. */
void lease_release(const struct lease *lease, value_cb *done, void *arg);

/* Adds the command that stores `used`, and what the lease says of lies and of applying. */
void lease_add_state(struct query *query, const struct lease *lease, uint64_t used);

/* Adds the command that proves the lease was still held when the commands before it ran. */
void lease_add_check(struct query *query, const struct lease *lease);

/* Judges that command's reply: NULL, or why the query counts for nothing. */
const struct fault *lease_check(const redisReply *reply);

/* Commands for the transactions that create and delete a gadget. */
void lease_add_creation(struct query *query, const char *gadget);
void lease_add_removal(struct query *query, const char *gadget, const char *epoch);

#endif
