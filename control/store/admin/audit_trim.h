/*
 * Keeps the audit log within its age, its number of entries and its size. It keeps no accounts in
 * Redis, but reads the log whenever that may have filled, so it does not matter who wrote an entry:
 * another node, another version, or a restore.
 */
#ifndef COS_STORE_ADMIN_AUDIT_TRIM_H
#define COS_STORE_ADMIN_AUDIT_TRIM_H

#include "store/redis/store.h"

enum audit_log { AUDIT_CHANGES, AUDIT_READS, AUDIT_LOGS };
extern const char *const audit_log_names[AUDIT_LOGS];

/* In an entry that was dated by a clock in doubt: the time that cosd had counted. */
#define AUDIT_COUNTED "counted"

struct audit_bounds {
    uint64_t retention_ms;
    uint64_t entries; /* in each log */
    uint64_t bytes;   /* in both together; 0 for a part of what Redis can hold */
};

void audit_trim_open(struct audit_bounds chosen);

/* This node has added an entry of so many bytes. */
void audit_trim_note(enum audit_log log, size_t bytes);

/* `done`, if any, waits only for what takes a few steps, and gets no fault. */
void audit_trim(value_cb *done, void *arg);

#endif
