/*
 * Which entries go from a log that is too large. No I/O.
 *
 * The room is divided between users; a user's between kinds of event, where what people did counts
 * apart from what gadgets and agents did; and a kind's between gadgets. At each step, whoever has
 * less than an equal share keeps it all, and the others divide the rest equally.
 */
#ifndef COS_STORE_ADMIN_AUDIT_SHARES_H
#define COS_STORE_ADMIN_AUDIT_SHARES_H

#include "base/idmap.h"
#include "base/span.h"

/* All zeros is an empty one. */
struct audit_share {
    int64_t weight, excess;
    struct idmap parts;
};

/* First each entry is counted, then the room is divided, and then each is judged, oldest first. */
void audit_share_count(struct audit_share *log, struct span stored, int64_t weight);
void audit_share_divide(struct audit_share *share, int64_t room);
bool audit_share_drops(struct audit_share *log, struct span stored, int64_t weight);

void audit_share_clear(struct audit_share *share);

#endif
