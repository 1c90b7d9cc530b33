#include "kernel/observers/vetting.h"

#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/observers/inquiry.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/sources.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/sharing.h"

enum { CHECKS_AT_ONCE = 4 };

/* One person, and one reading. */
struct trial {
    struct passing passing;
    struct reading *reading;
    struct vetting *vetting;
};
ARRAY(trials, struct trial);

struct vetting {
    OP_HEADER;
    struct ledger *ledger;
    struct readings readings;
    struct trials trials;
    struct check *failure;
    size_t asked, out;
    uint64_t deadline;
};

static void vetting_step(struct vetting *op);

/* A collaborator about whom nobody can tell is shut out until they pass, and stops nothing. */
static void trial_settle(struct trial *trial)
{
    struct vetting *op = trial->vetting;
    struct check *check = &trial->passing.check;
    if (check->state == CHECK_VERIFIED)
        ARRAY_ADD(op->ledger->pool, trial->reading->passed, &trial->passing);
    else if (!op->failure &&
             (check_is_definite(check) || text_equal(check->user, op->ledger->gadget->owner)))
        op->failure = check;
}

static void trial_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct trial *trial = arg;
    op_note(trial->vetting, fault);
    trial_settle(trial);
    trial->vetting->out--;
    vetting_step(trial->vetting);
}

static void vetting_step(struct vetting *op)
{
    while (!op->failure && !op_note(op, NULL) && op->out < CHECKS_AT_ONCE &&
           op->asked < op->trials.count) {
        struct trial *trial = op->trials.at[op->asked++];
        struct check *check = &trial->passing.check;
        if (check->state == CHECK_OPEN && clock_steady() >= op->deadline)
            check->state = CHECK_TIMED_OUT;
        if (check->state != CHECK_OPEN) {
            trial_settle(trial);
            continue;
        }
        op->out++;
        inquiry_try(op->ledger->pool, op->ledger->gadget->id, check,
                    index_get(trial->reading->accounts, check->user), trial_finish, trial);
    }
    if (!op->out)
        check_op_finish(op, op_note(op, NULL), op->failure);
}

/* What they have passed on in any of the joined is not asked again, unless that verdict has aged.
 */
static void trial_pose(struct pool *pool, struct trial *trial)
{
    const struct reading *reading = trial->reading;
    struct check *check = &trial->passing.check;
    const struct clearance *latest = NULL;
    const struct holding *home = NULL; /* of that */
    json_t *left = reading->strings;
    bool untracked = false;
    FOR_EACH (holding, reading->holdings) {
        const struct clearance *clearance =
            clearance_of(ledger_observer(holding->ledger, check->user), holding->source);
        bool holds = clearance_is_current(clearance) && !clearance->vouched;
        untracked |= !holds && tracked_is_incomplete(holding->source);
        if (!holds)
            continue;
        left = strings_without(pool, left, holding->strings);
        if (!latest || clearance->checked > latest->checked) {
            latest = clearance;
            home = holding;
        }
        if (!reading->live && verdict_is_kept(holding->ledger, holding->source, check->user))
            check->state = CHECK_VERIFIED;
    }

    bool fresh = clearance_is_fresh(latest, verdicts_since()),
         more = json_array_size(left) || untracked;
    trial->passing.checked =
        latest && (fresh || check->state == CHECK_VERIFIED) ? latest->checked : clock_now();
    check->state = !more && (check->state == CHECK_VERIFIED || (latest && fresh && !latest->listed))
                       ? CHECK_VERIFIED
                       : CHECK_OPEN;
    check->account = latest ? latest->account : NULL;
    check->again = latest && !more;
    struct ids sample = check->again ? tracked_sample(home->ledger, home->source, latest->rounds)
                                     : (struct ids){ 0 };
    for (size_t i = 0; i < sample.count; i++)
        json_array_append(left, json_array_get(home->strings, (size_t)sample.at[i]));
    check->strings = untracked || reading->crowded ? NULL : left;
}

/* The operator is never verified. */
static void vetting_add(struct vetting *op, struct reading *reading, const char *user,
                        const char *name)
{
    struct ledger *ledger = op->ledger;
    const struct source *own = sources_find(ledger, &reading->source->scope);
    const struct clearance *clearance = clearance_of(ledger_observer(ledger, user), own);
    bool is_due =
        text_equal(user, ledger->gadget->owner) && own &&
        (carry_needs_owner(ledger, own, reading) || source_is_held(ledger, own, verdicts_since()));
    if (text_equal(reading->source->scope.user, user) || text_equal(name, USER_OPERATOR) ||
        (clearance_is_current(clearance) && !reading->grows && !is_due))
        return;
    /* It is in the ledger's pool, since those that pass are needed after this has ended. */
    struct trial *trial = POOL_NEW(
        ledger->pool, struct trial,
        { .check = { .source = reading->source, .user = user, .name = name } }, reading, op);
    trial_pose(ledger->pool, trial);
    ARRAY_ADD(op->pool, op->trials, trial);
}

/* An owner who is suspended is not on the roster, and must find her gadget as she left it. */
static void vetting_got_roster(void *arg, const struct fault *fault, struct reach *roster)
{
    struct vetting *op = arg;
    const struct gadget *gadget = op->ledger->gadget;
    if (fault) {
        op_end(op, fault);
        return;
    }
    pool_hold(op->ledger->pool, roster->pool);
    FOR_EACH (reading, op->readings) {
        vetting_add(op, reading, gadget->owner, gadget->owner_name);
        FOR_EACH (person, roster->all)
            if (!text_equal(person->user, gadget->owner))
                vetting_add(op, reading, person->user, person->name);
    }
    vetting_step(op);
}

void vetting_run(struct load *load, check_cb *done, void *arg)
{
    struct vetting *op = check_op_new(sizeof *op, done, arg);
    op->ledger = load->ledger;
    op->readings = load->readings;
    op->deadline = clock_steady() + kernel.verify_timeout_ms;
    sharing_roster(load->ledger->gadget->id, vetting_got_roster, op);
}
