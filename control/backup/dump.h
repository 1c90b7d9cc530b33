/* Making a backup. Each function is a call of a job (backup/job.h). */
#ifndef COS_BACKUP_DUMP_H
#define COS_BACKUP_DUMP_H

#include "data/fault.h"

/* For job_begin(). */
void dump_cleanup(void);

/* Of one gadget, or with NULL of everything. Gives nothing. */
void dump_start(const char *gadget);

/* Gives {bytes, gadgets, total, finished}: the next part, and how many gadgets are done. */
void dump_read(void);

#endif
