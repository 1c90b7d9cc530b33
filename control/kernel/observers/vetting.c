#include "kernel/observers/vetting.h"

#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/observers/verify.h"
#include "kernel/sharing/sharing.h"
#include "store/users/accounts.h"

enum { CHECKS_AT_ONCE = 4 };

/* One person, and one reading. */
struct trial {
    struct check check;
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

static void trial_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct trial *trial = arg;
    struct vetting *op = trial->vetting;
    op_note(op, fault);
    if (trial->check.state == CHECK_VERIFIED)
        ARRAY_ADD(op->ledger->pool, trial->reading->passed, &trial->check);
    else if (!op->failure)
        op->failure = &trial->check;
    op->out--;
    vetting_step(op);
}

static void trial_got_accounts(void *arg, const struct fault *fault, struct account_list *accounts)
{
    struct trial *trial = arg;
    struct vetting *op = trial->vetting;
    struct check *check = &trial->check;
    if (fault) {
        trial_finish(trial, fault, NULL);
        return;
    }
    struct applicant applicant =
        applicant_of(op->pool, check->user, check->name, KEEP(op->ledger, accounts)->all);
    admission_prepare(op->pool, check, &applicant, index_get(trial->reading->accounts, check->user),
                      NULL);
    uint64_t now = clock_steady();
    if (check->state == CHECK_OPEN && (trial->reading->overflowed || now >= op->deadline))
        check->state = now < op->deadline ? CHECK_TOO_MUCH : CHECK_TIMED_OUT;
    if (check->state != CHECK_OPEN) {
        trial_finish(trial, NULL, NULL);
        return;
    }
    check->ticket = id_new(op->pool, SECRET_SIZE);
    verify_ask(op->ledger->gadget->id, check, id_new(op->pool, ID_SIZE), trial->reading->strings,
               op->deadline - now, trial_finish, trial);
}

static void vetting_step(struct vetting *op)
{
    for (; !op->failure && !op_note(op, NULL) && op->out < CHECKS_AT_ONCE &&
           op->asked < op->trials.count;
         op->out++) {
        struct trial *trial = op->trials.at[op->asked++];
        store_list_accounts(trial->check.user, trial_got_accounts, trial);
    }
    if (!op->out)
        check_op_finish(op, op_note(op, NULL), op->failure);
}

/* The operator is never verified. */
static bool needs_trying(struct ledger *ledger, const struct reading *reading,
                         const struct reached *person)
{
    const struct source *own = sources_find(ledger, &reading->source->scope);
    return !text_equal(reading->source->scope.user, person->user) &&
           !text_equal(person->name, USER_OPERATOR) &&
           (!clearance_is_current(clearance_of(ledger_observer(ledger, person->user), own)) ||
            reading_would_grow(ledger, own, reading));
}

/* The trials are in the ledger's pool, since those that pass are needed after this has ended. */
static void vetting_got_roster(void *arg, const struct fault *fault, struct reach *roster)
{
    struct vetting *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    pool_hold(op->ledger->pool, roster->pool);
    FOR_EACH (reading, op->readings)
        FOR_EACH (person, roster->all)
            if (needs_trying(op->ledger, reading, person))
                ARRAY_ADD(
                    op->pool, op->trials,
                    POOL_NEW(
                        op->ledger->pool, struct trial,
                        { .source = reading->source, .user = person->user, .name = person->name },
                        reading, op));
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
