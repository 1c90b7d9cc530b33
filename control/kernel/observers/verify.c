#include "kernel/observers/verify.h"

#include "base/utf8.h"
#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/aftermath.h"
#include "op/waiters.h"
#include "store/users/accounts.h"

enum { ATTEMPTS_MAX = 4, CHECKS_AT_ONCE = 4, REASON_MAX = 300 };

const struct fault fault_restless = {
    .code = FAULT_UNAVAILABLE,
    .message = "What the gadget reads kept changing while you were verified. Try again."
};

struct binding *source_binding(struct pool *pool, const char *gadget, const struct source *source)
{
    return RECORD_NEW(pool, binding, .gadget = gadget, .source = source->id,
                      .scope = source->scope);
}

struct applicant applicant_of(struct pool *pool, const char *user, const char *name,
                              struct accounts accounts)
{
    struct applicant applicant = { user, name, .accounts = accounts };
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
        if (mode_of(gatekeeper) == MODE_DISABLED)
            ARRAY_ADD(pool, applicant.disabled, gatekeeper->name);
    return applicant;
}

/* ---- One question ---- */

struct question {
    OP_HEADER;
    struct check *check;
    struct inquiry inquiry;
};

/*
 * Only what the gatekeeper throws is a refusal. A string is its word that the service could not
 * tell.
 */
static void question_answered(void *arg, const struct fault *fault, json_t *value)
{
    struct question *op = arg;
    struct check *check = op->check;
    if (fault_is(fault, CAUSE_THROWN))
        check->state = op->inquiry.trouble == CHECK_OPEN ? CHECK_REFUSED : op->inquiry.trouble;
    else if (fault_is(fault, CAUSE_TIMEOUT))
        check->state = CHECK_TIMED_OUT;
    else
        check->state = fault || json_is_string(value) ? CHECK_UNREACHABLE : CHECK_VERIFIED;
    if (fault)
        check->reason =
            pool_span(check->source->pool, utf8_prefix(span_of(fault->message), REASON_MAX));
    op_end(op, NULL);
}

/* Each has an actor of its own, which the gadget cannot keep busy and which ends with the call. */
void verify_ask(const char *gadget, struct check *check, const char *observer, json_t *tracked,
                uint64_t timeout_ms, value_cb *done, void *arg)
{
    struct question *op = value_op_new(sizeof *op, done, arg);
    struct pool *pool = op->pool;
    op->check = check;
    struct verifier verifier = { pool_text(pool, check->ticket),
                                 pool_text(pool, check->user),
                                 pool_text(pool, gadget),
                                 pool_text(pool, check->source->id),
                                 tracked ? pool_text(pool, check->name) : NULL,
                                 pool_text(pool, check->account) };
    op->inquiry = (struct inquiry){ pool, verifier, pool_share(pool, tracked), CHECK_OPEN };
    kernel.gatekeeper_call(source_binding(pool, gadget, check->source), &op->inquiry, "addObserver",
                           json_pack("[ss]", observer, check->ticket), timeout_ms,
                           question_answered, op);
}

/* ---- One person, against all of a gadget's sources ---- */

struct run {
    OP_HEADER;
    struct principal *who;
    const char *gadget;
    unsigned attempts;
    uint64_t deadline;
    struct applicant applicant;
    struct verification *verification;
    size_t asked, out;
    bool stands; /* it was not overtaken */
};

static void run_attempt(struct run *op);

static void run_change(struct run *op, rule_fn *rule, ledger_cb *next)
{
    struct wanted wanted = { .tables = WANT_SOURCES, .observer = op->who->user };
    aftermath_run((struct change){ op->who, op->gadget, rule, .wanted = wanted }, next, op);
}

static bool rule_settle(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct run *op = arg;
    op->stands = admission_settle(ledger, op->who->user, op->verification);
    return true;
}

static void run_settled(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct run *op = arg;
    if (fault || op->stands)
        verification_op_finish(op, fault, op->verification);
    else if (op->attempts == ATTEMPTS_MAX)
        op_end(op, &fault_restless);
    else
        run_attempt(op);
}

/* It is called once as the checks begin, and then for each answer. */
static void run_ask(void *arg, const struct fault *fault, json_t *value)
{
    struct run *op = arg;
    const struct checks *checks = &op->verification->checks;
    for (op->out--; op->out < CHECKS_AT_ONCE && op->asked < checks->count;) {
        struct check *check = checks->at[op->asked++];
        uint64_t now = clock_steady();
        if (check->state == CHECK_OPEN && now >= op->deadline)
            check->state = CHECK_TIMED_OUT;
        if (check->state != CHECK_OPEN)
            continue;
        op->out++;
        verify_ask(op->gadget, check, op->verification->observer, NULL, op->deadline - now, run_ask,
                   op);
    }
    if (!op->out)
        run_change(op, rule_settle, run_settled);
}

static bool rule_begin(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct run *op = arg;
    op->verification = admission_begin(ledger, &op->applicant);
    return true;
}

static void run_begun(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct run *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    pool_hold(op->pool, ledger->pool);
    op->asked = 0;
    op->out = 1;
    run_ask(op, NULL, NULL);
}

static void run_got_accounts(void *arg, const struct fault *fault, struct account_list *accounts)
{
    struct run *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    op->applicant = applicant_of(op->pool, op->who->user, op->who->name, KEEP(op, accounts)->all);
    run_change(op, rule_begin, run_begun);
}

static void run_attempt(struct run *op)
{
    op->attempts++;
    store_list_accounts(op->who->user, run_got_accounts, op);
}

static void run_start(void *arg)
{
    struct run *op = arg;
    op->deadline = clock_steady() + kernel.verify_timeout_ms;
    run_attempt(op);
}

void verify_run(struct principal *who, const char *gadget, verification_cb *done, void *arg)
{
    static struct waiters runs = { .start = run_start, .share = true };
    struct run *op = verification_op_new(sizeof *op, done, arg);
    op->who = who->kind == PRINCIPAL_AGENT ? principal_for_user(op->pool, who)
                                           : principal_keep(op->pool, who);
    op->gadget = pool_text(op->pool, gadget);
    waiters_join(&runs, pool_printf(op->pool, "%s %s", gadget, who->user), op);
}
