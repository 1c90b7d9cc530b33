#include "kernel/observers/admission.h"

#include "data/id.h"
#include "outbound/url.h"

static const struct {
    const char *name, *before, *after; /* the message has the gatekeeper's title in between */
    bool definite;                     /* it is about the person, and not a passing failure */
} states[] = {
    [CHECK_OPEN] = { "waiting", "", " has not been asked.", false },
    [CHECK_VERIFIED] = { "verified", "", "", false },
    [CHECK_WAITING] = { "waiting", "", " has not been asked.", false },
    [CHECK_NEEDS_ACCOUNT] = { "needs-account", "",
                              " needs an account of your own: connect one, or reconnect it.",
                              true },
    [CHECK_CHOOSE_ACCOUNT] = { "choose-account", "you have several accounts with ", "; choose one.",
                               true },
    [CHECK_REFUSED] = { "refused", "",
                        " refused, since you cannot read everything that the gadget has read.",
                        true },
    [CHECK_PRIVATE] = { "refused", "",
                        " refused, since only the person who bound it may see what it reads.",
                        true },
    [CHECK_TOO_MUCH] = { "refused", "",
                         " refused, since the gadget has read more than can be checked.", true },
    [CHECK_DISABLED] = { "unreachable", "",
                         " is unreachable, since its gatekeeper is disabled or not installed.",
                         false },
    [CHECK_TIMED_OUT] = { "timed-out", "the check with ", " timed out.", false },
    [CHECK_UNREACHABLE] = { "unreachable", "", " is unreachable.", false },
};

const char *check_state_name(enum check_state state)
{
    return states[state].name;
}

/* The check that best explains why they are refused; or NULL. */
static const struct check *first_failure(const struct verification *verification)
{
    const struct check *found = NULL;
    FOR_EACH (check, verification->checks) {
        if (check->state > CHECK_WAITING)
            return check;
        if (check->state != CHECK_VERIFIED)
            found = check;
    }
    return found;
}

const struct fault *admission_fault(const struct verification *verification, struct fault *fault)
{
    const struct check *check = first_failure(verification);
    if (!check)
        return NULL;
    return fault_set(fault, FAULT_UNVERIFIED,
                     "Your access to this gadget's data could not be verified: %s%s%s",
                     states[check->state].before, scope_vendor(&check->source->scope),
                     states[check->state].after);
}

/* ---- Accounts ---- */

/* A credential must go to no site but its own. */
static bool account_fits(const struct account *account, const struct scope *scope)
{
    if (!text_equal(account->gatekeeper, scope->gatekeeper))
        return false;
    if (scope->service)
        return text_equal(account->site, scope->service->site) &&
               text_equal(account->api, scope->service->api);
    return account->site &&
           url_is_within(url_split(scope->resource->url).without_query, span_of(account->site));
}

void admission_prepare(struct pool *pool, struct check *check, const struct applicant *applicant,
                       const char *chosen, const char *used)
{
    const struct scope *scope = &check->source->scope;
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    if (!gatekeeper || texts_have(&applicant->disabled, scope->gatekeeper))
        check->state = CHECK_DISABLED;
    else if (gatekeeper->observers == OBSERVERS_NONE)
        check->state = CHECK_PRIVATE;
    else if (check->source->overflowed)
        check->state = CHECK_TOO_MUCH;
    if (!gatekeeper || check->state != CHECK_OPEN || gatekeeper->sign_in == SIGN_IN_NONE ||
        !scope->account)
        return;

    check->takes_account = true;
    FOR_EACH (account, applicant->accounts)
        if (account_fits(account, scope))
            ARRAY_ADD(pool, check->accounts, account);
    const struct account *account = accounts_find(&check->accounts, chosen);
    if (!account)
        account = accounts_find(&check->accounts, used);
    if (!account && check->accounts.count == 1)
        account = check->accounts.at[0];
    if (!account && check->accounts.count)
        check->state = CHECK_CHOOSE_ACCOUNT;
    else if (account ? account->expired : gatekeeper->sign_in == SIGN_IN_REQUIRED)
        check->state = CHECK_NEEDS_ACCOUNT;
    check->account = account ? account->id : NULL;
}

/* ---- The record ---- */

static struct observer *observer_obtain(struct ledger *ledger, const char *user, const char *name)
{
    struct observer *observer = ledger_observer(ledger, user);
    if (observer)
        return observer;
    observer = RECORD_NEW(ledger->pool, observer, .user = user, .name = name,
                          .id = id_new(ledger->pool, ID_SIZE));
    return ARRAY_ADD(ledger->pool, ledger->tables.observers, observer);
}

/* Removes what it has for sources that have been forgotten. */
static void prune(struct ledger *ledger, struct observer *observer)
{
    struct clearances clearances = ARRAY_COPY(ledger->pool, observer->clearances);
    FOR_EACH (clearance, clearances)
        if (!ledger_source(ledger, clearance->source))
            ARRAY_REMOVE(observer->clearances, clearance);
    struct choices choices = ARRAY_COPY(ledger->pool, observer->choices);
    FOR_EACH (choice, choices)
        if (!ledger_source(ledger, choice->source))
            ARRAY_REMOVE(observer->choices, choice);
    observer_forget_if_empty(ledger, observer);
}

static struct check *check_new(struct ledger *ledger, const struct observer *observer,
                               const struct source *source, const struct applicant *applicant)
{
    struct check *check = POOL_NEW(ledger->pool, struct check, source, .user = applicant->user,
                                   .name = applicant->name);
    FOR_EACH (binding, *ledger_bindings(ledger))
        if (text_equal(binding->source, source->id))
            ARRAY_ADD(ledger->pool, check->bindings, binding->name);
    const struct choice *choice = ARRAY_FIND(observer->choices, source, source->id);
    const struct clearance *clearance = clearance_of(observer, source);
    admission_prepare(ledger->pool, check, applicant, choice ? choice->account : NULL,
                      clearance ? clearance->account : NULL);
    return check;
}

/* From here on, each new read of the source takes this person into account. */
static struct clearance *enter(struct observer *observer, const struct source *source,
                               const char *account)
{
    struct pool *pool = observer->pool;
    struct clearance *clearance = clearance_of(observer, source);
    if (!clearance)
        clearance = ARRAY_ADD(
            pool, observer->clearances,
            RECORD_NEW(pool, clearance, .source = source->id, .ticket = id_new(pool, SECRET_SIZE)));
    clearance->account = account;
    return clearance;
}

struct verification *admission_begin(struct ledger *ledger, const struct applicant *applicant)
{
    struct observer *observer = observer_obtain(ledger, applicant->user, applicant->name);
    struct verification *verification =
        POOL_NEW(ledger->pool, struct verification, ledger->pool, ledger->gadget->sources_version,
                 .observer = observer->id);
    bool doomed = false;
    FOR_EACH (source, *ledger_sources(ledger)) {
        if (text_equal(source->scope.user, applicant->user))
            continue;
        struct check *check = check_new(ledger, observer, source, applicant);
        ARRAY_ADD(ledger->pool, verification->checks, check);
        doomed |= check->state != CHECK_OPEN;
    }
    FOR_EACH (check, verification->checks) {
        if (!doomed)
            check->ticket = enter(observer, check->source, check->account)->ticket;
        else if (check->state == CHECK_OPEN)
            check->state = CHECK_WAITING;
    }
    prune(ledger, observer);
    return verification;
}

/* A clearance that was dropped and made again has missed the reads in between. */
static bool is_overtaken(const struct ledger *ledger, const struct observer *observer,
                         const struct verification *verification)
{
    FOR_EACH (check, verification->checks) {
        const struct clearance *clearance = clearance_of(observer, check->source);
        if (check->ticket && !(clearance && text_equal(clearance->ticket, check->ticket)))
            return true;
    }
    return verification->version != ledger->gadget->sources_version;
}

static void admit(struct ledger *ledger, const struct observer *observer,
                  const struct source *source)
{
    struct clearance *clearance = clearance_of(observer, source);
    if (!clearance || clearance_is_current(clearance))
        return;
    clearance->admitted = true;
    clearance->lapsed = false;
    observer_log(ledger, "observer.add", observer, source);
}

void admission_grant(struct ledger *ledger, const struct check *passed, const struct source *source)
{
    struct observer *observer = observer_obtain(ledger, passed->user, passed->name);
    enter(observer, source, passed->account);
    admit(ledger, observer, source);
}

/* Whoever was admitted before stays an observer, since what they have seen follows the graph. */
static void roll_back(struct ledger *ledger, struct observer *observer, const struct check *check)
{
    struct clearance *clearance = clearance_of(observer, check->source);
    if (!clearance)
        return;
    bool refused = states[check->state].definite && !clearance->lapsed;
    if (refused)
        observer_log(ledger, "observer.refuse", observer, check->source)->reason = check->reason;
    if (!clearance->admitted) {
        observer_dismiss(ledger, observer, clearance);
    } else if (refused) {
        clearance->lapsed = true;
        texts_add(ledger->pool, &ledger->aftermath.evicted, observer->user);
    }
}

bool admission_settle(struct ledger *ledger, const char *user,
                      const struct verification *verification)
{
    struct observer *observer = ledger_observer(ledger, user);
    bool overtaken = is_overtaken(ledger, observer, verification);
    bool failed = first_failure(verification) != NULL;
    FOR_EACH (check, verification->checks) {
        if (failed)
            roll_back(ledger, observer, check);
        else if (!overtaken)
            admit(ledger, observer, check->source);
    }
    return !overtaken;
}

bool admission_choose(struct ledger *ledger, const struct applicant *applicant, const char *source,
                      const char *account, struct fault *fault)
{
    const struct source *found = ledger_source(ledger, source);
    const struct account *theirs = ARRAY_FIND(applicant->accounts, id, account);
    if (!found || text_equal(found->scope.user, applicant->user))
        return REFUSE(fault, FAULT_NOT_FOUND, "There is no such source to be verified against.");
    if (!theirs || !account_fits(theirs, &found->scope))
        return REFUSE(fault, FAULT_NOT_FOUND, "You have no such account with %s at that site.",
                      scope_vendor(&found->scope));
    struct observer *observer = observer_obtain(ledger, applicant->user, applicant->name);
    ARRAY_REMOVE(observer->choices, ARRAY_FIND(observer->choices, source, source));
    ARRAY_ADD(ledger->pool, observer->choices,
              RECORD_NEW(ledger->pool, choice, .source = found->id, .account = theirs->id));
    observer_log(ledger, "observer.choose", observer, found)->account = theirs->id;
    return true;
}
