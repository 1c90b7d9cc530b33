/* The rule by which one of the joined (joined.h) takes on what the others have read. No I/O. */
#ifndef COS_KERNEL_OBSERVERS_CARRY_H
#define COS_KERNEL_OBSERVERS_CARRY_H

#include "kernel/observers/admission.h"

/* One of the joined that has a source. */
struct holding {
    struct ledger *ledger;
    const struct source *source;
    json_t *strings; /* that it tracks */
};
ARRAY(holdings, struct holding);

/* Somebody who may see a reading. */
struct passing {
    struct check check;
    int64_t checked; /* when that was found */
};
ARRAY(passings, struct passing);

/* All that has been read of one resource, on one account. */
struct reading {
    const struct source *source; /* of whichever had it first */
    struct holdings holdings;
    json_t *strings;        /* that any of them tracks */
    bool crowded;           /* or as many as fit */
    bool overflowed;        /* that, or some member could not track all that it has read */
    bool live;              /* more can be read: some of them were not just given it */
    struct index *accounts; /* by user: the one that they have chosen for it, or used */

    /* Of one gadget, in a load. */
    bool grows;             /* its observers have not been checked for all of it */
    struct passings passed; /* by those of its people who had to be tried (vetting.h) */
};
ARRAY(readings, struct reading);

/* What one gadget, or agent, is to take on. */
struct load {
    struct ledger *ledger; /* as it was read beforehand */
    struct readings readings;
    bool prohibited; /* some of it must not be shared */
    bool given;      /* it comes through an agent of somebody other than its owner */
};
ARRAY(loads, struct load);

/* Whether the ledger's owner must pass again before more of the reading can come in. */
bool carry_needs_owner(struct ledger *ledger, const struct source *own,
                       const struct reading *reading);

/* A copy, in `pool`, of each of `all` that would add to the ledger. */
struct readings carry_lacking(struct pool *pool, struct ledger *ledger, const struct readings *all,
                              bool merging);

/*
 * Those who passed become observers. It needs WANT_OBSERVED and WANT_TRACKED, and refuses with
 * `fault_overtaken` if the gadget has changed in a way that matters. A `merging` also settles
 * whether it may be shared.
 */
bool carry_in(struct ledger *ledger, const struct load *load, const struct texts *openings,
              bool merging, struct fault *fault);

#endif
