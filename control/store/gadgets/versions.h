/*
 * The versions of a gadget's code. Only the present one is stored whole. Each version has a
 * *summary*, {version, created, author: {user, agent?, operator?}, changed, restored?, undoSize},
 * and an *undo*, which turns its files back into those of the version before.
 */
#ifndef COS_STORE_GADGETS_VERSIONS_H
#define COS_STORE_GADGETS_VERSIONS_H

#include "store/records/gadget.h"
#include "store/redis/store.h"

/* Gives {versions: [summary], cursor}: a page of those below `before`, newest first. */
void store_list_versions(const char *gadget, int64_t before, value_cb *done, void *arg);

/* Gives that version's files, or a FAULT_NOT_FOUND. */
void store_get_version(const char *gadget, int64_t version, value_cb *done, void *arg);

/* The rest are commands for the transactions of store/gadgets/gadgets.c. */

void versions_add_read(struct query *query, const char *gadget);

/*
 * `record` is the gadget's, at its new version, and `entry` the change's audit entry, which names
 * the author. `summaries` is the reply to versions_add_read(). It and `old` are NULL for the first.
 */
void versions_add_next(struct query *query, const struct gadget *record, const json_t *entry,
                       json_t *old, json_t *files, const redisReply *summaries);

void versions_add_removal(struct query *query, const char *gadget);

#endif
