/*
 * The rules for becoming an observer. No I/O. As in sources.h; here `wanted` is all sources and the
 * asker's own record.
 *
 *     (none) --begin--> pending --settle: all passed--> admitted <--> admitted and lapsed
 *        ^                 |                               |
 *        +-----------------+ a failure, or a read          | losing access, and nothing else
 *        |                   that they must not see        |
 *        +-------------------------------------------------+
 *
 * A check is {source: its row, state?, ticket?, account?, accounts?, bindings, reason?}, one for
 * each source on somebody else's account. With no `state` it is for the gatekeeper to decide.
 */
#ifndef COS_KERNEL_OBSERVERS_ADMISSION_H
#define COS_KERNEL_OBSERVERS_ADMISSION_H

#include <stdbool.h>

#include "kernel/actions/queue.h"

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

enum check_state check_state_of(const json_t *check);
void check_set_state(json_t *check, enum check_state state);
const char *check_state_name(enum check_state state);

json_t *admission_wanted(const char *user);

/*
 * {name, accounts: the asker's, disabled: {GATEKEEPER: true}}. Gives {version, observer: id,
 * checks}. Either each check has a state, or none has and each has an entry in the book.
 */
rule_fn admission_begin;

/*
 * {name, plan: what admission_begin gave, with every state filled in}. Its result has `again` if
 * the plan has been overtaken, and so counts for nothing.
 */
rule_fn admission_settle;

/* {name, accounts, source, account} */
rule_fn admission_choose;

/*
 * For a new check outside a plan: gives it a state, or the account to ask with. `input` is as for
 * admission_begin. `observer` may be NULL.
 */
void admission_prepare(json_t *check, const json_t *observer, const json_t *input);

/* Admits `person`, {user, name, account?}, who has passed such a check on all that `source` read.
 */
void admission_grant(struct ledger *ledger, const json_t *person, json_t *source);

/* NULL if every check has passed; otherwise `fault`, filled in. It tells nothing that was read. */
const struct fault *admission_fault(const json_t *checks, struct fault *fault);

#endif
