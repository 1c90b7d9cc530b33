/* The rules by which observers, and sources, come to an end. No I/O. Each needs WANT_OBSERVED. */
#ifndef COS_KERNEL_OBSERVERS_LEAVING_H
#define COS_KERNEL_OBSERVERS_LEAVING_H

#include "kernel/observers/sources.h"

struct departure {
    struct texts users; /* who have left; or, with `all_others`, who have not */
    bool all_others;
    bool removed; /* so their bindings and their agents go too */
};

void observers_remove(struct ledger *ledger, const struct departure *departure);

/* A change to the readers whom a resource's user has named. */
struct renaming {
    const struct scope *scope;
    struct texts added, dropped;
};

void observers_rename(struct ledger *ledger, const struct renaming *change);

/* For an agent: forgets all that it has read. It needs WANT_TRACKED too. */
bool sources_clear(struct ledger *ledger, struct fault *fault);

#endif
