/*
 * Following the changes to a unit's large hashes, which are read a page at a time while they are in
 * use. Each change is put in the backup too, in order (store/redis/trail.h). So whenever the
 * following ends, the pages and the changes together give the hashes as they are at that moment.
 *
 * Each function but follow_stop() is a step of a job's call.
 */
#ifndef COS_BACKUP_FOLLOW_H
#define COS_BACKUP_FOLLOW_H

#include "backup/record.h"
#include "store/redis/query.h"

struct following {
    const char *tag;
    const char *epoch; /* of a gadget; or NULL */
    struct record_writer *writer;
    void (*lost)(void); /* is called in place of a step, if changes have been missed */
};

/* Adds the commands that begin it, for a MULTI. */
void follow_start(struct query *query, const struct following *following);

/* Writes some of the changes, `most` at the most. `next` is told how many that were. */
void follow_some(int64_t most, void (*next)(int64_t count));

/* Adds a command whose reply, less one, is how many are waiting. */
void follow_add_count(struct query *query);

/* The gadget's epoch, by the changes so far. */
const char *follow_epoch(void);

void follow_stop(void); /* harmless if it has not begun */

#endif
