#include "kernel/observers/admission.h"

#include "data/id.h"
#include "kernel/core/kernel.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/tracked.h"

const struct check *admission_obstacle(const struct verification *verification)
{
    const struct check *found = NULL;
    FOR_EACH (check, verification->checks) {
        if (check->optional || check->state == CHECK_VERIFIED)
            continue;
        if (check_has_failed(check))
            return check;
        found = check;
    }
    return found;
}

bool admission_stands(struct ledger *ledger, const struct source *source, const char *user,
                      int64_t since)
{
    const struct clearance *clearance = clearance_of(ledger_observer(ledger, user), source);
    return clearance_is_fresh(clearance, verdict_is_kept(ledger, source, user) ? INT64_MIN : since);
}

bool admission_is_lacking(struct ledger *ledger, const struct source *source, const char *user,
                          int64_t since)
{
    return source->read && !text_equal(source->scope.user, user) &&
           !admission_stands(ledger, source, user, since);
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

static struct clearance *clearance_obtain(struct observer *observer, const struct source *source)
{
    struct pool *pool = observer->pool;
    struct clearance *clearance = clearance_of(observer, source);
    return clearance ? clearance
                     : ARRAY_ADD(pool, observer->clearances,
                                 RECORD_NEW(pool, clearance, .source = source->id,
                                            .ticket = id_new(pool, SECRET_SIZE), .behind = true));
}

static void admit(struct ledger *ledger, const struct observer *observer,
                  const struct source *source)
{
    struct clearance *clearance = clearance_of(observer, source);
    if (clearance->admitted && !clearance->lapsed)
        return;
    ledger->aftermath.troubled |=
        clearance->lapsed || text_equal(observer->user, ledger->gadget->owner);
    clearance->admitted = true;
    clearance->lapsed = false;
    observer_log(ledger, "observer.add", observer, source)->reason =
        clearance->vouched ? "Named as a reader." : NULL;
}

void admission_grant(struct ledger *ledger, const struct check *passed, const struct source *source,
                     int64_t checked)
{
    struct observer *observer = observer_obtain(ledger, passed->user, passed->name);
    struct clearance *clearance = clearance_obtain(observer, source);
    if (passed->vouched)
        clearance_vouch(clearance, source);
    else
        *clearance = (struct clearance){ { clearance->record },
                                         clearance->source,
                                         clearance->ticket,
                                         passed->account,
                                         clearance->admitted,
                                         clearance->lapsed,
                                         checked,
                                         clearance->rounds + passed->again,
                                         .listed = passed->listed };
    admit(ledger, observer, source);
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

/* ---- Steps ---- */

/* They were refused, and nobody knows for which read. */
static void distrust(struct clearance *clearance, int64_t count)
{
    clearance->covered = 0;
    clearance->followed = count;
}

/* False if its clearance has gone, and with it the record of the reads that were made meanwhile. */
static bool take_answer(const struct observer *observer, const struct check *check, int64_t now)
{
    struct clearance *clearance = clearance_of(observer, check->source);
    const struct ids *places = &check->places;
    if (!clearance || !text_equal(clearance->ticket, check->ticket))
        return false;
    if (check->state != CHECK_VERIFIED) {
        /* One that merely cannot be read now must not stand in the way of every later sample. */
        if (check->culprit && (check_is_definite(check) || !check->again))
            clearance->suspect = places->at[check->culprit - 1] + 1;
        else if (check_is_definite(check) && check->again && !check->optional)
            distrust(clearance, check->count);
        clearance->rounds += check->again;
    } else if (clearance->suspect) {
        clearance->suspect = 0;
    } else if (check->again) {
        clearance->checked = now;
        clearance->rounds++;
    } else if (clearance->covered == check->done) {
        /* A verdict is as old as its first part. */
        if (!clearance->covered)
            clearance->checked = now;
        clearance->covered += (int64_t)places->count;
    }
    return true;
}

static struct ids places_from(struct pool *pool, int64_t first, int64_t count)
{
    struct ids places = { pool_alloc(pool, (size_t)count * sizeof *places.at), 0 };
    for (; places.count < (size_t)count; places.count++)
        places.at[places.count] = first + (int64_t)places.count;
    return places;
}

/* What they last failed on comes first, so that being refused again costs little. */
static void pose_question(struct ledger *ledger, struct observer *observer, struct check *check,
                          size_t batch)
{
    struct clearance *clearance = clearance_obtain(observer, check->source);
    json_t *all = tracked_all(ledger, check->source);
    int64_t count = check->count = (int64_t)json_array_size(all);
    if (clearance->admitted && clearance->lapsed && !clearance->checked)
        distrust(clearance, count);
    /* Having been named must not come to count as having passed. */
    if (clearance->vouched || (clearance->listed && !check->listed))
        observer_shut_out(ledger, observer, clearance);

    /* From here on, each new read of the source takes this person into account. */
    if (clearance->behind || (!clearance->admitted && !clearance->followed))
        clearance->followed = count;
    clearance->behind = clearance->vouched = false;
    clearance->listed = check->listed;
    clearance->account = check->account;
    clearance->suspect = clearance->suspect > count ? 0 : clearance->suspect;
    check->ticket = clearance->ticket;
    check->done = clearance->covered;
    check->total = clearance->followed;

    int64_t left = check->total - check->done, suspect = clearance->suspect - 1;
    if (clearance->suspect) {
        check->places = places_from(ledger->pool, suspect, 1);
        check->again = suspect < check->done || suspect >= check->total;
    } else if (left > 0) {
        check->places =
            places_from(ledger->pool, check->done, left < (int64_t)batch ? left : (int64_t)batch);
    } else {
        check->places = tracked_sample(ledger, check->source, clearance->rounds);
        check->again = true;
    }
    check->strings = pool_take(ledger->pool, json_array());
    for (size_t i = 0; i < check->places.count; i++)
        json_array_append(check->strings, json_array_get(all, (size_t)check->places.at[i]));
}

static struct check *check_new(struct ledger *ledger, const struct observer *observer,
                               const struct source *source, const struct terms *terms)
{
    const struct applicant *applicant = terms->applicant;
    struct check *check = POOL_NEW(
        ledger->pool, struct check, source, .user = applicant->user, .name = applicant->name,
        .optional = !source_is_required(ledger, source, applicant->user));
    FOR_EACH (binding, *ledger_bindings(ledger))
        if (text_equal(binding->source, source->id))
            ARRAY_ADD(ledger->pool, check->bindings, binding->name);

    const struct choice *choice = ARRAY_FIND(observer->choices, source, source->id);
    const struct clearance *clearance = clearance_of(observer, source);
    check_prepare(ledger->pool, check, applicant, choice ? choice->account : NULL,
                  clearance ? clearance->account : NULL);

    /* The owner need not pass for what she was given, except so that a binding may read on. */
    bool kept = verdict_is_kept(ledger, source, check->user) && clearance_is_current(clearance);
    check->optional |= kept;
    kept &= !source->rebound;
    bool passed = clearance && clearance->checked >= terms->since &&
                  clearance->checked <= ledger->now + (int64_t)kernel.verify_lifetime_ms &&
                  !clearance_has_gap(clearance) && !clearance->vouched && !clearance->suspect &&
                  (check->listed || !clearance->listed);
    if (kept || (passed && !clearance->missed)) {
        check->state = CHECK_VERIFIED;
        check->vouched = false;
    } else if (check->optional && !terms->thorough) {
        check->state = CHECK_WAITING;
    } else if (!check->vouched && (clearance ? clearance->missed : tracked_is_incomplete(source))) {
        check->state = CHECK_TOO_MUCH;
    }
    return check;
}

/* Whoever was admitted before stays an observer, since what they have seen follows the graph. */
static void roll_back(struct ledger *ledger, struct observer *observer, const struct check *check)
{
    struct clearance *clearance = clearance_of(observer, check->source);
    if (!clearance)
        return;
    /* That nobody can tell takes nothing from a verdict that still stands. */
    bool doubted = check_has_failed(check) && clearance->admitted &&
                   !clearance_is_fresh(clearance, ledger->now - (int64_t)kernel.verify_lifetime_ms);
    if ((doubted || check_is_definite(check)) && !clearance->lapsed)
        observer_log(ledger, check_is_definite(check) ? "observer.refuse" : "observer.defer",
                     observer, check->source)
            ->reason = check->reason;
    if (doubted || check_is_definite(check))
        observer_shut_out(ledger, observer, clearance);
    if (clearance->admitted)
        return;

    if (!clearance->covered && !clearance->suspect) {
        observer_dismiss(ledger, observer, clearance);
    } else if (!clearance->behind) {
        observer_announce_leaving(ledger, observer, check->source);
        clearance_fall_behind(clearance, 0);
    }
}

static void settle(struct ledger *ledger, struct observer *observer,
                   struct verification *verification)
{
    bool failed = admission_obstacle(verification) != NULL;
    verification->finished = true;
    observer->checker = NULL;
    observer->checking = 0;
    FOR_EACH (check, verification->checks) {
        if (check->state == CHECK_OPEN)
            check->state = CHECK_WAITING;
        if (failed || check_has_failed(check))
            roll_back(ledger, observer, check);
        else if (check->vouched && check->state == CHECK_VERIFIED)
            admission_grant(ledger, check, check->source, ledger->now);
        else if (check->state == CHECK_VERIFIED)
            admit(ledger, observer, check->source);
    }
}

/* A node that has died, or whose clock is wrong, holds up the others for one question's time. */
static bool is_checked_elsewhere(const struct ledger *ledger, const struct observer *observer,
                                 const char *node)
{
    int64_t left = observer->checking - ledger->now;
    return observer->checker && !text_equal(observer->checker, node) && left > 0 &&
           left <= (int64_t)kernel.verify_timeout_ms;
}

static void plan(struct ledger *ledger, struct observer *observer,
                 struct verification *verification, const struct terms *terms)
{
    verification->elsewhere = is_checked_elsewhere(ledger, observer, terms->node);
    if (verification->elsewhere)
        return;
    observer->checker = terms->node;
    observer->checking = ledger->now + (int64_t)kernel.verify_timeout_ms;
    FOR_EACH (check, verification->checks)
        if (check->state == CHECK_OPEN && ledger_has_tracked(ledger, check->source->id))
            pose_question(ledger, observer, check, terms->batch);
}

struct verification *admission_step(struct ledger *ledger, const struct terms *terms,
                                    const struct verification *before)
{
    const struct applicant *applicant = terms->applicant;
    struct observer *observer = observer_obtain(ledger, applicant->user, applicant->name);
    struct verification *verification = POOL_NEW(
        ledger->pool, struct verification, ledger->pool, ledger->gadget->sources_version,
        .observer = observer->id, .of_owner = text_equal(applicant->user, ledger->gadget->owner));
    /* Whatever the clock does, an answer counts for the verification that asked for it. */
    int64_t now = ledger->now > terms->since ? ledger->now : terms->since;
    struct index *failures = index_new(ledger->pool);
    for (size_t i = 0; before && i < before->checks.count; i++) {
        const struct check *check = before->checks.at[i];
        verification->overtaken |= check->strings && !take_answer(observer, check, now);
        if (check_has_failed(check))
            index_put(failures, check->source->id, check);
    }

    bool open = false;
    FOR_EACH (source, *ledger_sources(ledger)) {
        if (text_equal(source->scope.user, applicant->user))
            continue;
        struct check *check = check_new(ledger, observer, source, terms);
        const struct check *failure = index_get(failures, source->id);
        if (failure && !check->vouched) {
            check->state = failure->state;
            check->reason = pool_text(ledger->pool, failure->reason);
        }
        ARRAY_ADD(ledger->pool, verification->checks, check);
        open |= check->state == CHECK_OPEN;
    }

    const struct check *obstacle = admission_obstacle(verification);
    if (open && !(obstacle && check_has_failed(obstacle)))
        plan(ledger, observer, verification, terms);
    else
        settle(ledger, observer, verification);
    prune(ledger, observer);
    return verification;
}
