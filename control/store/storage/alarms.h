/*
 * The index of alarms: gadgets by when to wake them. The alarm itself is a field of the gadget's
 * data. An entry may be too early or left over, which costs one needless wake, but is never late:
 * it is lowered before a commit, and raised or removed only after one, by the lease's holder. But
 * an entry that is due and may not ring yet is postponed, or held, so that it hides no other.
 */
#ifndef COS_STORE_STORAGE_ALARMS_H
#define COS_STORE_STORAGE_ALARMS_H

#include "store/storage/lease.h"

enum { ALARMS_PER_PAGE = 64 };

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

/* Neither adds an entry. The second makes it due. */
void alarms_postpone(const char *gadget, int64_t until);
void alarms_advance(const char *gadget);

/*
 * Postpones it until alarms_release() is called for `cause`, the id of a paused gadget or of a
 * suspended user. That goes on until it has succeeded, and with NULL releases all.
 */
void alarms_hold(const char *gadget, const char *cause);
void alarms_release(const char *cause);

/*
 * The replies are a page of the ids that are due, earliest first and after `offset` of them; a few
 * of the latest of those that are due; and the id and time of the next, if any.
 */
void alarms_list(int64_t now, size_t offset, query_cb *done, void *arg);

#endif
