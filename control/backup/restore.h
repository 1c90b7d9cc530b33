/*
 * Restoring a backup. Each function is a call of a job (backup/job.h). The file is written twice:
 * first to be checked, which changes nothing, and then to be applied.
 */
#ifndef COS_BACKUP_RESTORE_H
#define COS_BACKUP_RESTORE_H

#include "base/span.h"
#include "data/fault.h"

/* For job_begin(). */
void restore_cleanup(void);

/* Of one gadget, or with NULL of all that the file has. `force` lets it replace what is there. */
void restore_start(const char *gadget, bool force);

void restore_write(struct span bytes);

/* Ends the first writing. Gives {created, gadgets, gadget?}. */
void restore_check(void);

/* Begins the second, and ends it. The last gives {gadgets, actions, rules}. */
void restore_prepare(void);
void restore_finish(void);

#endif
