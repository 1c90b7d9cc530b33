/* The rules of a ledger, and of a grant. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "kernel/actions/head.h"
#include "kernel/actions/journal.h"
#include "rpc/json.h"

static struct ledger ledger;
static struct fault fault;
static json_t *result;

/* JSON in which ' stands for ". */
PRINTF_LIKE(1, 0) static json_t *vparse(const char *format, va_list args)
{
    char *text = xvasprintf(format, args);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    json_t *value = json_loads(text, 0, NULL);
    assert_non_null(value);
    free(text);
    return value;
}

PRINTF_LIKE(1, 2) static json_t *parse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *value = vparse(format, args);
    va_end(args);
    return value;
}

/* As alice. Like the store, it keeps nothing of a change that is refused. */
PRINTF_LIKE(2, 3) static bool run(rule_fn *rule, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *input = vparse(format, args);
    va_end(args);
    json_object_update_missing_new(input, parse("{'user':'alice','now':1}"));
    /* Copying a thousand heads for each is slow, and these rules refuse before they change any. */
    bool guarded = rule == queue_approve || rule == queue_reject;
    json_t *open = guarded ? json_deep_copy(ledger.open) : NULL;
    json_t *closed = guarded ? json_deep_copy(ledger.closed) : NULL;
    json_array_clear(ledger.changed);
    json_decref(result);
    result = rule(&ledger, input, &fault);
    if (!result && guarded) {
        json_array_clear(ledger.open);
        json_array_extend(ledger.open, open);
        json_array_clear(ledger.closed);
        json_array_extend(ledger.closed, closed);
    }
    json_decref(open);
    json_decref(closed);
    json_decref(input);
    return result;
}

static bool bind_name(const char *name)
{
    return run(queue_bind, "{'binding':{'id':'%s','name':'%s','user':'alice','rules':{}}}", name,
               name);
}

static bool submit(const char *binding, int size, const char *needs)
{
    return run(queue_submit,
               "{'binding':{'id':'%s','name':'%s','user':'alice'},'ids':[%s],'plan':{},'data':{},"
               "'head':{'title':'T','size':%d}}",
               binding, binding, needs, size);
}

/* The id of the action that was claimed, or 0. */
static long long claim(const char *binding, const char *node, const char *stale)
{
    assert_true(run(queue_claim,
                    "{'bindingId':'%s','claim':{'node':'%s','token':'%s'},'stale':'%s'}", binding,
                    node, node, stale));
    return head_id(json_object_get(result, "action"));
}

static int set_up(void **state)
{
    ledger = (struct ledger){ .bindings = json_object(),
                              .open = json_array(),
                              .closed = json_array(),
                              .changed = json_array(),
                              .parts = json_array(),
                              .rebound = json_array(),
                              .events = json_array() };
    return bind_name("A") && bind_name("B") ? 0 : -1;
}

static int tear_down(void **state)
{
    json_decref(json_pack("[ooooooo]", ledger.bindings, ledger.open, ledger.closed, ledger.changed,
                          ledger.parts, ledger.rebound, ledger.events));
    return 0;
}

static void a_claim_fences_out_the_one_before(void **state)
{
    assert_true(submit("A", 1, ""));
    assert_int_equal(claim("A", "n1", ""), 0);
    assert_false(run(queue_approve, "{'ids':[1],'user':'bob'}"));
    assert_true(run(queue_approve, "{'ids':[1]}"));
    assert_int_equal(claim("A", "n1", ""), 1);
    assert_int_equal(claim("A", "n2", "other"), 0);
    assert_non_null(json_object_get(result, "busy"));
    assert_int_equal(claim("A", "n2", "n1"), 1);
    assert_false(run(queue_journal, "{'id':1,'token':'n1','journal':[{}],'entry':0}"));
    assert_false(run(queue_finish, "{'id':1,'token':'n1','outcome':{}}"));
    assert_true(run(queue_journal, "{'id':1,'token':'n2','journal':[{}],'entry':0}"));

    assert_true(run(queue_unbind, "{'name':'A'}"));
    assert_false(run(queue_journal, "{'id':1,'token':'n2','journal':[{},{}],'entry':1}"));
    assert_true(run(queue_finish, "{'id':1,'token':'n2','outcome':{}}"));
    assert_true(head_is(queue_find(&ledger, 1), "applied"));
    assert_false(submit("A", 1, ""));
}

static void a_ledger_is_bounded(void **state)
{
    assert_true(submit("A", OPEN_BYTES_MAX, ""));
    assert_false(submit("B", 1, ""));
    assert_int_equal(fault.code, FAULT_LIMIT);
    assert_true(run(queue_reject, "{'ids':[1]}"));
    for (int i = 0; i < OPEN_ACTIONS_MAX; i++)
        assert_true(submit("A", 1, ""));
    assert_false(submit("B", 1, ""));
    assert_int_equal(fault.code, FAULT_LIMIT);

    bool bound = true;
    for (int i = 0; bound; i++) {
        char *name = xasprintf("N%d", i);
        bound = bind_name(name) && i < BINDINGS_MAX;
        free(name);
    }
    assert_int_equal(json_object_size(ledger.bindings), BINDINGS_MAX);
}

enum { STEPS = 1000 };

struct model {
    int binding[STEPS + 1], needs[STEPS + 1];
    bool approved[STEPS + 1], applied[STEPS + 1];
};

static int pick(int count)
{
    static uint32_t seed = 1;
    seed = seed * 1664525 + 1013904223;
    return (int)((seed >> 16) % (uint32_t)count);
}

static void model_attempt(struct model *model, int binding)
{
    long long id = claim(binding ? "B" : "A", "n", "");
    if (!id)
        return;
    assert_true(model->approved[id] && !model->applied[id]);
    assert_true(!model->needs[id] || model->applied[model->needs[id]]);
    for (int i = 1; i < id; i++)
        assert_true(model->binding[i] != binding || model->applied[i] ||
                    head_is(queue_find(&ledger, i), "rejected"));
    model->approved[id] = false;
    model->applied[id] = pick(3);
    assert_true(run(queue_finish, "{'id':%lld,'token':'n','unsure':%s,%s}", id,
                    pick(2) ? "true" : "false",
                    model->applied[id] ? "'outcome':{}" : "'error':'E'"));
}

static void model_step(struct model *model)
{
    int binding = pick(2), choice = pick(8);
    size_t count = json_array_size(ledger.open);
    const json_t *head = json_array_get(ledger.open, (size_t)pick(count > 3 ? 3 : 1));
    int id = head && pick(5) ? (int)head_id(head) : pick((int)ledger.last_id + 1);
    bool was_pending = head_is(queue_find(&ledger, id), "pending");
    if (choice < 2 && count < 8) {
        char *needs = id && pick(2) ? xasprintf("%d", id) : xstrdup("");
        if (submit(binding ? "B" : "A", 1, needs)) {
            model->binding[ledger.last_id] = binding;
            model->needs[ledger.last_id] = *needs ? id : 0;
        }
        free(needs);
    } else if (choice < 4) {
        model->approved[id] |= run(queue_approve, "{'ids':[%d]}", id) && was_pending;
        model->approved[id] |= run(queue_retry, "{'ids':[%d]}", id);
    } else if (choice == 4 && !pick(3)) {
        run(queue_reject, "{'ids':[%d]}", id);
    } else {
        model_attempt(model, binding);
    }
}

/* Only what was approved runs: once for each approval, in order, after what it builds on. */
static void random_decisions_keep_the_order(void **state)
{
    struct model model = { 0 };
    int applied = 0;
    for (int step = 0; step < STEPS; step++)
        model_step(&model);
    for (int id = 1; id <= ledger.last_id; id++) {
        assert_int_equal(head_is(queue_find(&ledger, id), "applied"), model.applied[id]);
        applied += model.applied[id];
    }
    assert_true(applied > 20);
}

static struct grant grant;
static size_t spent;

/* The next attempt: `plan` is NULL unless it is the first. */
static void begin_attempt(const char *plan, bool retried)
{
    struct grant old = grant;
    json_t *requests = plan ? parse("%s", plan) : json_incref(old.plan);
    grant_init(&grant, requests, plan ? NULL : old.journal, retried);
    json_decref(requests);
    grant_free(&old);
}

static enum grant_verdict ask(const char *url, const char *body)
{
    json_t *request =
        json_pack("{ssssso}", "method", "POST", "url", url, "body", value_bytes(span_of(body)));
    enum grant_verdict verdict = grant_spend(&grant, request, &spent, &fault);
    if (verdict == GRANT_SEND)
        json_object_set_new(json_array_get(grant.journal, spent), "serial", json_integer(1));
    json_decref(request);
    return verdict;
}

static void answer(int status)
{
    json_t *reply =
        json_pack("{sis{}so}", "status", status, "headers", "body", value_bytes(SPAN("")));
    grant_settle(&grant, spent, HTTP_ANSWERED, NULL, reply, ANSWER_RESULT);
    json_decref(reply);
}

static void a_request_must_fit_the_plan(void **state)
{
    begin_attempt("[{'method':'POST','url':'https://a.test/{}/c?q=1','body':'eWVz'}]", false);
    assert_int_equal(ask("https://a.test/7/c?q=1", "no"), GRANT_REFUSED);
    assert_int_equal(ask("https://a.test/7/8/c?q=1", "yes"), GRANT_REFUSED);
    assert_int_equal(ask("https://a.test/7/c?q=2", "yes"), GRANT_REFUSED);
    assert_int_equal(ask("https://a.test/7/c?q=1", "yes"), GRANT_SEND);
    answer(500);
    assert_int_equal(ask("https://a.test/7/c?q=1", "yes"), GRANT_REFUSED);
}

static void only_a_person_sends_again(void **state)
{
    const char *url = "https://a.test/c";
    begin_attempt("[{'method':'POST','url':'https://a.test/c'}]", false);
    assert_int_equal(ask(url, "x"), GRANT_SEND);
    answer(500);
    begin_attempt(NULL, false);
    assert_int_equal(ask(url, "x"), GRANT_REPLAY);
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "x"), GRANT_SEND);
    begin_attempt(NULL, false);
    assert_int_equal(ask(url, "changed"), GRANT_REFUSED);

    /* A refusal now says nothing of the one before. */
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "x"), GRANT_SEND);
    answer(422);
    assert_true(grant_has(&grant, "unknown"));
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "x"), GRANT_SEND);
    answer(201);
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "changed"), GRANT_REPLAY);
}

static void alike_requests_are_told_apart(void **state)
{
    const char *url = "https://a.test/c";
    begin_attempt("[{'method':'POST','url':'https://a.test/c'},"
                  " {'method':'POST','url':'https://a.test/c'}]",
                  false);
    assert_int_equal(ask(url, "first"), GRANT_SEND);
    answer(201);
    begin_attempt(NULL, false);
    assert_int_equal(ask(url, "second"), GRANT_SEND);
    answer(504);
    assert_true(grant_has(&grant, "unknown"));
    assert_int_equal(ask(url, "first"), GRANT_REPLAY);
    assert_int_equal(ask(url, "third"), GRANT_REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_claim_fences_out_the_one_before, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_ledger_is_bounded, set_up, tear_down),
        cmocka_unit_test_setup_teardown(random_decisions_keep_the_order, set_up, tear_down),
        cmocka_unit_test(a_request_must_fit_the_plan),
        cmocka_unit_test(only_a_person_sends_again),
        cmocka_unit_test(alike_requests_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
