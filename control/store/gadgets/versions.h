/*
 * The versions of a gadget's code. Only the present one is stored whole. Each version has a
 * *summary*, {version, created, author: {user, agent?, operator?}, changed, restored?, undoSize},
 * and an *undo*, which turns its files back into those of the version before.
 *
 * A large undo is several members, which are stored ahead of the change. Each only says what a file
 * held in the version before, so it is true whichever change then makes that version.
 */
#ifndef COS_STORE_GADGETS_VERSIONS_H
#define COS_STORE_GADGETS_VERSIONS_H

#include "store/records/gadget.h"
#include "store/redis/files.h"

/* Gives {versions: [summary], cursor}: a page of those below `before`, newest first. */
void store_list_versions(const char *gadget, int64_t before, value_cb *done, void *arg);

/*
 * Gives `files`, which were read from the gadget's code while it was at `version` or later, as they
 * were in that version; or NULL if it is not kept. It changes them, and borrows `choice`.
 */
void versions_go_back(const char *gadget, int64_t version, json_t *files,
                      const struct file_choice *choice, value_cb *done, void *arg);

/* The rest are for the transactions of store/gadgets/gadgets.c. */

struct undo {
    json_t *files; /* by the name of each that differs: its old text, or null if it was not there */
    size_t members; /* that have been stored ahead */
};

/* Stores a large undo ahead, while the gadget is still at `base`. It borrows `undo`. */
void versions_stage(const char *gadget, int64_t base, struct undo *undo, value_cb *done, void *arg);

/* Adds two commands. With their replies, the second says whether what was stored ahead is there. */
void versions_add_read(struct query *query, const char *gadget, int64_t base);
bool versions_are_staged(const struct undo *undo, redisReply **read);

/*
 * `record` is the gadget's, at its new version, and `entry` the change's audit entry, which names
 * the author. `read` has the replies to versions_add_read(), or is NULL for the first version.
 */
void versions_add_next(struct query *query, const struct gadget *record, const json_t *entry,
                       const struct undo *undo, redisReply **read);

void versions_add_removal(struct query *query, const char *gadget);

#endif
