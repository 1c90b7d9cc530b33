#include "kernel/observers/verify.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/aftermath.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/users/accounts.h"

enum { ATTEMPTS_MAX = 4, CHECKS_AT_ONCE = 4, REASON_MAX = 300 };

const struct fault fault_restless = {
    .code = FAULT_UNAVAILABLE,
    .message = "What the gadget reads kept changing while you were verified. Try again."
};

struct waiter {
    struct list link;
    value_cb *done;
    void *arg;
};

struct run {
    struct list link;
    struct principal *who;
    char gadget[ID_SIZE];
    struct list served, waiting; /* each is a call or a request that a client has out */
    struct task step;

    unsigned attempts;
    int64_t deadline;
    json_t *plan;
    size_t asked, out;
};

/* One call to addObserver(). */
struct question {
    json_t *check, *scope;
    value_cb *done;
    void *arg;
};

static struct list runs = LIST_OF(runs);

static void run_start(void *arg);
static void run_attempt(struct run *run);
static void run_ask(void *arg);

static void run_finish(struct run *run, const struct fault *fault)
{
    for (struct list *link; (link = list_shift(&run->served));) {
        struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        waiter->done(waiter->arg, fault, fault ? NULL : run->plan);
        free(waiter);
    }
    json_decref(run->plan);
    run->plan = NULL;
    if (!list_empty(&run->waiting)) {
        task_defer(&run->step, run_start, run);
        return;
    }
    list_remove(&run->link);
    principal_unref(run->who);
    free(run);
}

/* Takes `input`. */
static void run_change(struct run *run, rule_fn *rule, json_t *input, value_cb *done)
{
    json_object_set_new(input, "name", json_string(run->who->name));
    json_object_set_new(input, "wanted", admission_wanted(run->who->user));
    aftermath_run(run->who, run->gadget, rule, input, done, run);
}

static void run_settled(void *arg, const struct fault *fault, json_t *result)
{
    struct run *run = arg;
    if (!json_object_get(result, "again"))
        run_finish(run, fault);
    else if (run->attempts == ATTEMPTS_MAX)
        run_finish(run, &fault_restless);
    else
        run_attempt(run);
}

static void question_answered(void *arg, const struct fault *fault, json_t *value)
{
    struct question *question = arg;
    enum check_state state = CHECK_VERIFIED, trouble = check_state_of(question->scope);
    /* A string is the gatekeeper's word that the service could not tell, as in a rate limit. */
    if (fault_is(fault, CAUSE_THROWN))
        state = trouble == CHECK_OPEN ? CHECK_REFUSED : trouble;
    else if (fault_is(fault, CAUSE_TIMEOUT))
        state = CHECK_TIMED_OUT;
    else if (fault || json_is_string(value))
        state = CHECK_UNREACHABLE;
    check_set_state(question->check, state);
    if (fault)
        json_object_set_new(question->check, "reason",
                            value_text(utf8_prefix(span_of(fault->message), REASON_MAX)));
    json_decref(question->scope);
    question->done(question->arg, NULL, NULL);
    free(question);
}

/* Each has an actor of its own, which the gadget cannot keep busy and which ends with the call. */
void verify_ask(json_t *check, json_t *scope, const char *observer, uint64_t timeout_ms,
                value_cb *done, void *arg)
{
    struct question *question = xmalloc(sizeof *question);
    *question = (struct question){ check, scope, done, arg };

    kernel.gatekeeper_call(scope, "addObserver",
                           json_pack("[ss]", observer, record_string(check, "ticket")), timeout_ms,
                           question_answered, question);
}

static void run_answered(void *arg, const struct fault *fault, json_t *value)
{
    struct run *run = arg;
    run->out--;
    task_defer(&run->step, run_ask, run);
}

static void question_ask(struct run *run, json_t *check, uint64_t timeout_ms)
{
    json_t *scope = source_scope(run->gadget, json_object_get(check, "source"));
    json_object_set_new(
        scope, "verifiers",
        json_pack("{s{ss}}", record_string(check, "ticket"), "user", run->who->user));
    run->out++;
    verify_ask(check, scope, record_string(run->plan, "observer"), timeout_ms, run_answered, run);
}

static void run_ask(void *arg)
{
    struct run *run = arg;
    const json_t *checks = json_object_get(run->plan, "checks");
    while (run->out < CHECKS_AT_ONCE && run->asked < json_array_size(checks)) {
        json_t *check = json_array_get(checks, run->asked++);
        int64_t left = run->deadline - clock_now();
        if (check_state_of(check) == CHECK_OPEN && left > 0)
            question_ask(run, check, (uint64_t)left);
        else if (check_state_of(check) == CHECK_OPEN)
            check_set_state(check, CHECK_TIMED_OUT);
    }
    if (run->out)
        return;
    task_cancel(&run->step);
    run_change(run, admission_settle, json_pack("{sO}", "plan", run->plan), run_settled);
}

static void run_begun(void *arg, const struct fault *fault, json_t *plan)
{
    struct run *run = arg;
    json_decref(run->plan);
    run->plan = json_incref(plan);
    run->asked = 0;
    if (fault)
        run_finish(run, fault);
    else
        run_ask(run);
}

json_t *verify_disabled(void)
{
    json_t *disabled = json_object();
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
        if (mode_of(gatekeeper) == MODE_DISABLED)
            json_object_set(disabled, gatekeeper->name, json_true());
    return disabled;
}

static void run_got_accounts(void *arg, const struct fault *fault, struct account_list *list)
{
    json_t *accounts = accounts_json(list);
    struct run *run = arg;
    if (fault) {
        run_finish(run, fault);
        return;
    }
    run_change(run, admission_begin,
               json_pack("{sOso}", "accounts", accounts, "disabled", verify_disabled()), run_begun);
}

static void run_attempt(struct run *run)
{
    run->attempts++;
    store_list_accounts(run->who->user, run_got_accounts, run);
}

static void run_start(void *arg)
{
    struct run *run = arg;
    for (struct list *link; (link = list_shift(&run->waiting));)
        list_append(&run->served, link);
    run->attempts = 0;
    run->deadline = clock_now() + (int64_t)kernel.verify_timeout_ms;
    run_attempt(run);
}

static struct run *run_obtain(struct principal *who, const char *gadget)
{
    for (struct list *link = runs.next; link != &runs; link = link->next) {
        struct run *run = CONTAINER_OF(link, struct run, link);
        if (strcmp(run->gadget, gadget) == 0 && strcmp(run->who->user, who->user) == 0)
            return run;
    }
    struct run *run = xcalloc(1, sizeof *run);
    run->who = who->kind == PRINCIPAL_AGENT ? ({
        struct pool *own = pool_new();
        struct principal *user = principal_ref(principal_for_user(own, who));
        pool_unref(own);
        user;
    })
                                            : principal_ref(who);
    id_copy(run->gadget, gadget);
    list_init(&run->served);
    list_init(&run->waiting);
    list_append(&runs, &run->link);
    task_defer(&run->step, run_start, run);
    return run;
}

void verify_run(struct principal *who, const char *gadget, value_cb *done, void *arg)
{
    struct waiter *waiter = xmalloc(sizeof *waiter);
    *waiter = (struct waiter){ .done = done, .arg = arg };
    list_append(&run_obtain(who, gadget)->waiting, &waiter->link);
}
