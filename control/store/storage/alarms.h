/*
 * The index of alarms: gadgets by when to wake them. The alarm itself is a field of the gadget's
 * data. An entry may be too early or left over, which costs one needless wake, but is never late:
 * it is lowered before a commit, and raised or removed only after one, by the lease's holder.
 */
#ifndef COS_STORE_STORAGE_ALARMS_H
#define COS_STORE_STORAGE_ALARMS_H

#include "store/storage/lease.h"

/* If set, is called when the index has been corrected for a gadget. */
extern void (*alarms_corrected)(const char *gadget);

/* When the alarm field says to wake the gadget. False if it is empty or malformed. */
bool alarm_due(struct span field, uint64_t *due);

/* Adds one command, which goes before the commit that stores an alarm. */
void alarms_add_hint(struct query *query, const char *gadget, uint64_t due);

/* Makes the index agree with the field as a commit has just left it. Call it before the next. */
void alarms_correct(const struct lease *lease, struct span field);

/* For a gadget that no longer exists. */
void alarms_remove(const char *gadget);

/* The one reply is ids and times in turn, earliest first. */
void alarms_list(size_t limit, query_cb *done, void *arg);

#endif
