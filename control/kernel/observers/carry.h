/* The rule by which one of the joined (joined.h) takes on what the others have read. No I/O. */
#ifndef COS_KERNEL_OBSERVERS_CARRY_H
#define COS_KERNEL_OBSERVERS_CARRY_H

#include "kernel/observers/admission.h"

/* All that has been read of one resource, on one account. */
struct reading {
    const struct source *source; /* of whichever had it first */
    json_t *strings;             /* that any of them tracks */
    bool overflowed;
    struct index *accounts; /* by user: the one that they have chosen for it, or used */
    struct checks passed;   /* by those of one gadget's people who had to be tried (vetting.h) */
};
ARRAY(readings, struct reading);

/* What one gadget, or agent, is to take on. */
struct load {
    struct ledger *ledger; /* as it was read beforehand */
    struct readings readings;
    bool prohibited; /* some of it must not be shared */
};
ARRAY(loads, struct load);

/* Whether the reading has more than `source`, which may be NULL, tracks. */
bool reading_would_grow(struct ledger *ledger, const struct source *source,
                        const struct reading *reading);

/* A copy, in `pool`, of each of `all` that would add to the ledger. */
struct readings carry_lacking(struct pool *pool, struct ledger *ledger, const struct readings *all);

/*
 * Those who passed become observers. It needs WANT_OBSERVED and WANT_TRACKED, and refuses with
 * `fault_overtaken` if the gadget has changed in a way that matters. A `merging` also settles
 * whether it may be shared.
 */
bool carry_in(struct ledger *ledger, const struct load *load, const struct texts *openings,
              bool merging, struct fault *fault);

#endif
