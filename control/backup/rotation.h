/* Sealing every account's secret with the present key. Each function is a call of a job. */
#ifndef COS_BACKUP_ROTATION_H
#define COS_BACKUP_ROTATION_H

/* For job_begin(). */
void rotation_cleanup(void);

/* Gives how many were {resealed, current, busy, unreadable}. */
void rotation_run(void);

#endif
