/* One person, against one source: with which account, and what came of it. No I/O. */
#ifndef COS_KERNEL_OBSERVERS_CHECK_H
#define COS_KERNEL_OBSERVERS_CHECK_H

#include "store/records/account.h"
#include "store/records/source.h"

enum check_state {
    CHECK_OPEN, /* it is for the gatekeeper to decide */
    CHECK_VERIFIED,
    CHECK_WAITING, /* not asked, since another cannot pass or it is not needed */
    /* The rest are failures. */
    CHECK_NEEDS_ACCOUNT,
    CHECK_CHOOSE_ACCOUNT,
    CHECK_REFUSED,
    CHECK_NOT_NAMED,
    CHECK_PRIVATE,
    CHECK_TOO_MUCH,
    CHECK_UNCHECKABLE, /* something that was read has gone, or never stays the same */
    /* From here on, nobody can tell for now. */
    CHECK_EXPIRED,
    CHECK_SOURCE_EXPIRED, /* the source's own account, with which theirs is compared */
    CHECK_UNREADABLE,     /* their credential cannot be decrypted */
    CHECK_SOURCE_UNREADABLE,
    CHECK_DISABLED,
    CHECK_TIMED_OUT,
    CHECK_UNREACHABLE,
};

/* Whose verification it is. */
struct applicant {
    struct pool *pool;
    const char *user, *name;
    struct accounts accounts;
    struct texts disabled; /* the gatekeepers that are */
    struct texts named;    /* the ids of the sources whose users have named them as a reader */
};

struct check {
    const struct source *source;
    const char *user, *name;
    enum check_state state;
    const char *ticket, *account;
    bool takes_account;
    struct accounts accounts; /* theirs that fit */
    bool listed, vouched;     /* as in a clearance */

    /* The question, if there is one: what addObserver() is to try. */
    json_t *strings;
    bool again; /* they have passed on each of those before */

    /* Of a refusal. */
    const char *reason; /* the gatekeeper's words */
    size_t culprit;     /* which of the strings it was for, plus one; or 0 */

    /* For admission.h. */
    bool optional;         /* they see the gadget even if it fails */
    struct texts bindings; /* the names that are bound to the source */
    struct ids places;     /* of the strings */
    int64_t count;         /* of the source's tracked reads */
    int64_t done, total;   /* how many reads have been checked, and must be */
};
ARRAY(checks, struct check);

/*
 * For a new check: gives it a state, or the account to ask with. That is the one which they have
 * `chosen`, or else `used` before, if either is not NULL and still fits.
 */
void check_prepare(struct pool *pool, struct check *check, const struct applicant *applicant,
                   const char *chosen, const char *used);

/* A credential must go to no site but its own. */
bool account_fits(const struct account *account, const struct scope *scope);

static inline bool check_has_failed(const struct check *check)
{
    return check->state > CHECK_WAITING;
}

/* Whether it has failed for a reason that is not a passing one. */
static inline bool check_is_definite(const struct check *check)
{
    return check_has_failed(check) && check->state < CHECK_EXPIRED;
}

/* As the API names it. */
const char *check_state_name(enum check_state state);

/* For its person: what stands in their way, and who can mend that. It tells nothing that was read.
 */
const char *check_advice(struct pool *pool, const struct check *check);

/* For somebody else: a clause about that person, such as "they cannot read it themselves". */
const char *check_cause(enum check_state state);

#endif
