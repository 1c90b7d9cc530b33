#include "kernel/observers/inquiry.h"

#include "base/utf8.h"
#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/observer.h"
#include "op/waiters.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/users/accounts.h"
#include "store/users/readers.h"

enum { INQUIRIES_AT_ONCE = 8, REASON_MAX = 300 };

struct binding *source_binding(struct pool *pool, const char *gadget, const struct source *source)
{
    return RECORD_NEW(pool, binding, .gadget = gadget, .source = source->id,
                      .scope = source->scope);
}

/* ---- Whom it is about ---- */

struct loading {
    OP_HEADER;
    struct applicant applicant;
};

struct lookup {
    struct loading *loading;
    const char *source;
};

static void loading_arrive(struct loading *op, const struct fault *fault)
{
    if (op_arrive(op, fault))
        applicant_op_finish(op, op_note(op, NULL), &op->applicant);
}

static void loading_got_readers(void *arg, const struct fault *fault, json_t *names)
{
    const struct lookup *lookup = arg;
    struct loading *op = lookup->loading;
    for (size_t i = 0; i < json_array_size(names); i++)
        if (span_is(value_span(json_array_get(names, i)), op->applicant.name))
            ARRAY_ADD(op->pool, op->applicant.named, lookup->source);
    loading_arrive(op, fault);
}

static void loading_got_accounts(void *arg, const struct fault *fault,
                                 struct account_list *accounts)
{
    struct loading *op = arg;
    if (accounts)
        op->applicant.accounts = KEEP(op, accounts)->all;
    loading_arrive(op, fault);
}

void applicant_load(const char *user, const char *name, const struct sources *sources,
                    applicant_cb *done, void *arg)
{
    struct loading *op = applicant_op_new(sizeof *op, done, arg);
    struct pool *pool = op->pool;
    op->applicant =
        (struct applicant){ pool, pool_text(pool, user), .name = pool_text(pool, name) };
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
        if (mode_of(gatekeeper) == MODE_DISABLED)
            ARRAY_ADD(pool, op->applicant.disabled, gatekeeper->name);

    op_expect(op);
    store_list_accounts(user, loading_got_accounts, op);
    FOR_EACH (source, *sources) {
        op_expect(op);
        store_get_readers(&source->scope, loading_got_readers,
                          POOL_NEW(pool, struct lookup, op, pool_text(pool, source->id)));
    }
}

/* ---- One question ---- */

struct question {
    OP_HEADER;
    struct check *check;
    struct binding *binding;
    const char *observer;
    struct inquiry inquiry;
};

/* The answer is null for a yes, and else {verdict, message, track?}
 * (gatekeepers/host/gatekeeper.ts).
 */
static enum check_state state_after(const struct question *op, const struct fault *fault,
                                    const json_t *answer)
{
    struct span verdict = value_span(json_object_get(answer, "verdict"));
    if (fault_is(fault, CAUSE_TIMEOUT))
        return CHECK_TIMED_OUT;
    if (fault && !fault_is(fault, CAUSE_THROWN))
        return CHECK_UNREACHABLE;
    if (!fault && json_is_null(answer))
        return CHECK_VERIFIED;
    if (op->inquiry.trouble != CHECK_OPEN)
        return op->inquiry.trouble;
    if (span_is(verdict, "unreachable"))
        return CHECK_UNREACHABLE;
    if (span_is(verdict, "uncheckable"))
        return CHECK_UNCHECKABLE;
    return scope_policy(&op->binding->scope) == OBSERVERS_NAMED && !op->check->listed
               ? CHECK_NOT_NAMED
               : CHECK_REFUSED;
}

static void question_answered(void *arg, const struct fault *fault, json_t *answer)
{
    struct question *op = arg;
    struct check *check = op->check;
    struct span reason =
        fault ? span_of(fault->message) : value_span(json_object_get(answer, "message"));
    check->state = state_after(op, fault, answer);
    if (reason.len)
        check->reason = pool_span(check->source->pool, utf8_prefix(reason, REASON_MAX));
    for (size_t i = 0; i < json_array_size(check->strings); i++)
        if (json_equal(json_array_get(check->strings, i), json_object_get(answer, "track")))
            check->culprit = i + 1;
    op_end(op, NULL);
}

/* Each has an actor of its own, which the gadget cannot keep busy and which ends with the call. */
static void question_start(void *arg)
{
    struct question *op = arg;
    kernel.gatekeeper_call(
        op->binding, &op->inquiry, "addObserver",
        json_pack("[ssb]", op->observer, op->inquiry.verifier.ticket, op->check->again),
        kernel.verify_timeout_ms, question_answered, op);
}

void inquiry_ask(const char *gadget, struct check *check, const char *observer, value_cb *done,
                 void *arg)
{
    static struct waiters questions = { .start = question_start, .width = INQUIRIES_AT_ONCE };
    struct question *op = value_op_new(sizeof *op, done, arg);
    struct pool *pool = op->pool;
    struct verifier verifier = { observer ? pool_text(pool, check->ticket)
                                          : id_new(pool, SECRET_SIZE),
                                 pool_text(pool, check->user),
                                 pool_text(pool, gadget),
                                 pool_text(pool, check->source->id),
                                 observer ? NULL : pool_text(pool, check->name),
                                 pool_text(pool, check->account) };
    op->check = check;
    op->binding = source_binding(pool, verifier.gadget, check->source);
    op->observer = observer ? pool_text(pool, observer) : id_new(pool, ID_SIZE);
    op->inquiry = (struct inquiry){ pool, verifier, pool_share(pool, check->strings), CHECK_OPEN };
    const struct scope *scope = &check->source->scope;
    struct span site = url_is_web(span_of(scope->resource->url))
                           ? url_split(scope->resource->url).origin
                           : span_of(scope->gatekeeper);
    waiters_join(&questions, pool_printf(pool, "%s %.*s", scope->user, SPAN_ARGS(site)), op);
}

struct trial {
    OP_HEADER;
    struct pool *lasting;
    const char *gadget, *chosen;
    struct check *check;
};

static void trial_got_applicant(void *arg, const struct fault *fault, struct applicant *applicant)
{
    struct trial *op = arg;
    struct check *check = op->check;
    if (!fault) {
        pool_hold(op->lasting, applicant->pool);
        check_prepare(op->lasting, check, applicant, op->chosen, NULL);
    }
    if (check->state == CHECK_OPEN && !check->strings)
        check->state = CHECK_TOO_MUCH;
    if (fault || check->state != CHECK_OPEN)
        op_end(op, fault);
    else
        inquiry_ask(op->gadget, check, NULL, value_op_finish, op);
}

void inquiry_try(struct pool *pool, const char *gadget, struct check *check, const char *chosen,
                 value_cb *done, void *arg)
{
    struct trial *op = value_op_new(sizeof *op, done, arg);
    struct sources one = { 0 };
    ARRAY_ADD(op->pool, one, (struct source *)check->source);
    op->lasting = pool;
    op->gadget = pool_text(op->pool, gadget);
    op->chosen = chosen;
    op->check = check;
    applicant_load(check->user, check->name, &one, trial_got_applicant, op);
}
