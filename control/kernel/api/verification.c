/* The methods through which a person gets verified. */
#include "kernel/accounts/accounts.h"
#include "kernel/api/handlers.h"
#include "kernel/core/kernel.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/inquiry.h"
#include "kernel/observers/observer.h"
#include "kernel/observers/verify.h"
#include "kernel/observers/view.h"
#include "loop/loop.h"
#include "outbound/url.h"
#include "rpc/json.h"

/* Where an account would have to be. It is all that is told of the resource. */
static json_t *site_of(const struct scope *scope)
{
    if (scope->service)
        return json_string(scope->service->site);
    return url_is_web(span_of(scope->resource->url))
               ? value_text(url_split(scope->resource->url).origin)
               : NULL;
}

static json_t *shape_check(struct pool *pool, const struct check *check, enum role role)
{
    const struct scope *scope = &check->source->scope;
    json_t *bindings = role >= ROLE_BUILD ? json_array() : NULL,
           *accounts = check->takes_account ? json_array() : NULL;
    FOR_EACH (name, check->bindings)
        json_array_append_new(bindings, json_string(name));
    FOR_EACH (account, check->accounts)
        json_array_append_new(accounts, account_metadata(account));
    return json_pack("{ssssssssssssso*ss*so*so*so*}", "source", check->source->id, "gatekeeper",
                     scope->gatekeeper, "title", scope_vendor(scope), "state",
                     check_state_name(check->state), "user", scope->user_name, "advice",
                     check_advice(pool, check), "optional", check->optional ? json_true() : NULL,
                     "account", check->account, "bindings", bindings, "accounts", accounts, "site",
                     accounts ? site_of(scope) : NULL);
}

/* They may have been made an observer just after they were removed. The `subject` is the answer. */
static void verification_reopened(void *arg, const struct fault *fault, struct access *access)
{
    struct call *call = arg;
    if (fault_is(fault, CAUSE_NO_GADGET))
        observers_tidy(call->self, NULL, NULL);
    call_finish(call, fault, call->subject);
}

static void verification_done(void *arg, const struct fault *fault,
                              struct verification *verification)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    call->subject = pool_take(call->pool, json_array());
    FOR_EACH (check, verification->checks)
        json_array_append_new(call->subject, shape_check(call->pool, check, call->access->role));
    gadget_open(call->who, span_of(call->self), verification_reopened, call);
}

void api_get_verification(struct call *call, json_t *const argv[])
{
    int64_t wait = json_integer_value(json_object_get(argv[0], "wait"));
    struct verify_order order = { call->self, call->who->user, call->who->name, .thorough = true };
    order.patience_ms = wait > 0 && (uint64_t)wait < kernel.verify_timeout_ms ? (uint64_t)wait : 0;
    order.since = wait > 0 ? 0 : clock_now() + 1;
    if (view_is_free(call->who, call->access->gadget))
        call_return(call, json_array());
    else
        verify_run(order, verification_done, call);
}

struct choosing {
    struct call *call;
    struct applicant *applicant;
};

static bool rule_choose(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct choosing *op = arg;
    json_t *const *argv = op->call->argv;
    return admission_choose(ledger, op->applicant, json_string_value(argv[0]),
                            json_string_value(argv[1]), fault);
}

static void choice_stored(void *arg, const struct fault *fault, struct ledger *ledger)
{
    const struct choosing *op = arg;
    call_finish(op->call, fault, NULL);
}

static void choice_got_applicant(void *arg, const struct fault *fault, struct applicant *applicant)
{
    struct call *call = arg;
    struct principal *who = call->who;
    if (call_failed(call, fault))
        return;

    change_run((struct change){ who, call->self, rule_choose,
                                .wanted = { .tables = WANT_SOURCES, .observer = who->user } },
               choice_stored, POOL_NEW(call->pool, struct choosing, call, KEEP(call, applicant)));
}

void api_choose_account(struct call *call, json_t *const argv[])
{
    applicant_load(call->who->user, call->who->name, &(struct sources){ 0 }, choice_got_applicant,
                   call);
}
