/*
 * The rules for becoming an observer. No I/O. They need the sources, and the applicant's own
 * record.
 *
 *     (none) --begin--> pending --settle: all passed--> admitted <--> admitted and lapsed
 *        ^                 |                               |
 *        +-----------------+ a failure, or a read          | losing access, and nothing else
 *        |                   that they must not see        |
 *        +-------------------------------------------------+
 */
#ifndef COS_KERNEL_OBSERVERS_ADMISSION_H
#define COS_KERNEL_OBSERVERS_ADMISSION_H

#include <stdbool.h>

#include "kernel/observers/sources.h"
#include "store/records/account.h"

enum check_state {
    CHECK_OPEN,
    CHECK_VERIFIED,
    CHECK_WAITING, /* not asked, since another cannot pass */
    CHECK_NEEDS_ACCOUNT,
    CHECK_CHOOSE_ACCOUNT,
    CHECK_REFUSED,
    CHECK_PRIVATE,
    CHECK_TOO_MUCH,
    CHECK_DISABLED,
    CHECK_TIMED_OUT,
    CHECK_UNREACHABLE,
};

const char *check_state_name(enum check_state state);

/* Whose verification it is. */
struct applicant {
    const char *user, *name;
    struct accounts accounts;
    struct texts disabled; /* the gatekeepers that are */
};

/* One person, against one source. While it is CHECK_OPEN, it is for the gatekeeper to decide. */
struct check {
    const struct source *source;
    const char *user, *name;
    enum check_state state;
    const char *ticket, *account;
    bool takes_account;
    struct accounts accounts; /* theirs that fit */
    struct texts bindings;    /* the names that are bound to the source */
    const char *reason;       /* the gatekeeper's words */
};
ARRAY(checks, struct check);

/* A check for each source that is on somebody else's account. It is in the ledger's pool. */
struct verification {
    struct pool *pool;
    int64_t version; /* the gadget's `sources_version` */
    const char *observer;
    struct checks checks;
};

/* Either each check has a state, or none has and each has a pending clearance. */
struct verification *admission_begin(struct ledger *ledger, const struct applicant *applicant);

/* Once every state is known. False if the verification has been overtaken, and admits nobody. */
bool admission_settle(struct ledger *ledger, const char *user,
                      const struct verification *verification);

bool admission_choose(struct ledger *ledger, const struct applicant *applicant, const char *source,
                      const char *account, struct fault *fault);

/*
 * For a new check: gives it a state, or the account to ask with. That is the one which they have
 * `chosen`, or else `used` before, if either is not NULL and still fits.
 */
void admission_prepare(struct pool *pool, struct check *check, const struct applicant *applicant,
                       const char *chosen, const char *used);

/* Admits someone who has passed such a check on all that `source` has read. */
void admission_grant(struct ledger *ledger, const struct check *passed,
                     const struct source *source);

/* NULL if every check has passed; otherwise `fault`, filled in. It tells nothing that was read. */
const struct fault *admission_fault(const struct verification *verification, struct fault *fault);

#endif
