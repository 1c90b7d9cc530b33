/* The rules of the queue, and of the journal. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/actions/journal.h"
#include "kernel/actions/queue.h"
#include "rpc/json.h"
#include "rules.h"

static struct ledger ledger;
static struct fault fault;

static struct actions copy_of(struct actions actions)
{
    struct actions copies = { 0 };
    FOR_EACH (action, actions)
        ARRAY_ADD(pool, copies, pool_copy(pool, action, sizeof *action));
    return copies;
}

/* Like the store, it keeps nothing of a change that is refused. */
static bool decide_as(const char *user, decision_fn *rule, int64_t id)
{
    struct actions open = copy_of(ledger.tables.open), closed = copy_of(ledger.tables.closed);
    ledger.user = user;
    struct principal who = { .name = (char *)user };
    if (rule(&ledger, &(struct decision){ &who, true, .ids = { &id, 1 } }, &fault))
        return true;
    ledger.tables.open = open;
    ledger.tables.closed = closed;
    return false;
}

static bool decide(decision_fn *rule, int64_t id)
{
    return decide_as("alice", rule, id);
}

/* Its id is its name. */
static struct binding *binding_called(const char *name)
{
    return RECORD_NEW(
        pool, binding, .id = name, .name = name,
        .scope = { "post", "alice", "alice", .resource = RECORD_NEW(pool, resource, .url = name) });
}

static bool bind_name(const char *name)
{
    return queue_bind(&ledger, binding_called(name), &fault);
}

/* `needs` is an action to build on, or 0. */
static bool submit(const char *binding, int size, int64_t needs)
{
    struct ids ids = { pool_copy(pool, &needs, sizeof needs), needs != 0 };
    struct submission submission = { binding_called(binding),
                                     .action = { .title = "T", .size = size, .depends_on = ids } };
    return queue_submit(&ledger, &submission, &fault);
}

static bool busy; /* the last claim met another node's */

/* The id of the action that was claimed, or 0. A node's token is its name. */
static int64_t claim(const char *binding, const char *node, const char *stale)
{
    struct claim *own = RECORD_NEW(pool, claim, .token = node, .node = node);
    const struct action *action = queue_claim(&ledger, binding, own, stale);
    busy = action && action->claim != own;
    return action && !busy ? action->id : 0;
}

static bool journal_sending(int64_t id, const char *token)
{
    struct journal *journal = RECORD_NEW(pool, journal, .sent.count = 0);
    struct sent *entry =
        ARRAY_ADD(pool, journal->sent, RECORD_NEW(pool, sent, .state = SENT_UNKNOWN));
    return queue_journal(&ledger, (struct holder){ id, token }, journal, entry, false, &fault);
}

static bool finish_with(int64_t id, const char *token, struct ending ending)
{
    ending.outcome = RECORD_NEW(pool, outcome, .result = NULL);
    return queue_finish(&ledger, (struct holder){ id, token }, &ending, &fault);
}

static bool finish(int64_t id, const char *token)
{
    return finish_with(id, token, (struct ending){ .revertible = true });
}

static bool is(int64_t id, enum action_state state)
{
    const struct action *action = ledger_action(&ledger, id);
    return action && action->state == state;
}

static int set_up(void **state)
{
    pool_set_up(state);
    ledger = (struct ledger){ pool, .wanted.tables = WANT_QUEUE, .now = 1 };
    return bind_name("A") && bind_name("B") ? 0 : -1;
}

static void a_claim_fences_out_the_one_before(void **state)
{
    assert_true(submit("A", 1, 0));
    assert_int_equal(claim("A", "n1", ""), 0);
    assert_false(decide_as("bob", queue_approve, 1));
    assert_true(decide(queue_approve, 1));
    assert_int_equal(claim("A", "n1", ""), 1);
    assert_int_equal(claim("A", "n2", "other"), 0);
    assert_true(busy);
    assert_int_equal(claim("A", "n2", "n1"), 1);
    assert_false(journal_sending(1, "n1"));
    assert_false(finish(1, "n1"));
    assert_true(journal_sending(1, "n2"));

    assert_non_null(queue_unbind(&ledger, "A", &fault));
    assert_false(journal_sending(1, "n2"));
    assert_true(finish(1, "n2"));
    assert_true(is(1, ACTION_APPLIED));
    assert_false(submit("A", 1, 0));
}

static void a_ledger_is_bounded(void **state)
{
    assert_true(submit("A", OPEN_BYTES_MAX, 0));
    assert_false(submit("B", 1, 0));
    assert_int_equal(fault.code, FAULT_LIMIT);
    assert_true(decide(queue_reject, 1));
    for (int i = 0; i < OPEN_ACTIONS_MAX; i++)
        assert_true(submit("A", 1, 0));
    assert_false(submit("B", 1, 0));
    assert_int_equal(fault.code, FAULT_LIMIT);

    bool bound = true;
    for (int i = 0; bound; i++)
        bound = bind_name(pool_printf(pool, "N%d", i)) && i < BINDINGS_MAX;
    assert_int_equal(ledger_bindings(&ledger)->count, BINDINGS_MAX);
}

static void false_is_not_approved(void **state)
{
    ARRAY_ADD(pool, *ledger_open_actions(&ledger),
              READ(action,
                   "{'id':1,'state':'pending','approved':false,'binding':'A','bindingId':'A',"
                   "'gatekeeper':'post','user':'alice','userName':'alice','title':'T'}"));
    assert_int_equal(claim("A", "n", ""), 0);
    assert_true(decide(queue_approve, 1));
    assert_int_equal(claim("A", "n", ""), 1);
}

static void a_rule_approves_only_its_own_kind_in_its_turn(void **state)
{
    assert_true(submit("A", 1, 0) && submit("A", 1, 0) && submit("A", 1, 0));
    texts_add(pool, &ledger_binding(&ledger, "A")->rules, "label");
    ledger_action(&ledger, 1)->kind = "close";
    ledger_action(&ledger, 2)->kind = ledger_action(&ledger, 3)->kind = "label";
    ledger_action(&ledger, 1)->auto_approvable = ledger_action(&ledger, 2)->auto_approvable = true;
    assert_int_equal(claim("A", "n", ""), 0);
    assert_true(decide(queue_reject, 1));
    assert_int_equal(claim("A", "n", ""), 2);
    assert_true(finish(2, "n"));
    assert_int_equal(claim("A", "n", ""), 0);
}

static void a_rejection_takes_what_builds_on_it(void **state)
{
    assert_true(submit("A", 1, 0) && submit("A", 1, 1) && submit("A", 1, 2) && submit("A", 1, 0));
    assert_false(submit("B", 1, 1));
    assert_false(decide(queue_approve, 4));
    assert_true(decide(queue_reject, 1));
    assert_true(is(2, ACTION_REJECTED) && is(3, ACTION_REJECTED) && is(4, ACTION_PENDING));
    assert_false(submit("A", 1, 3));
}

static void a_revert_waits_for_what_builds_on_it_and_then_goes_first(void **state)
{
    assert_true(submit("A", 1, 0) && submit("A", 1, 1) && submit("A", 1, 0));
    assert_false(decide(queue_revert, 1));
    assert_true(decide(queue_approve, 1) && claim("A", "n", "") == 1 && finish(1, "n"));
    assert_false(decide(queue_revert, 1));
    assert_true(decide(queue_reject, 2) && decide(queue_approve, 3) && decide(queue_revert, 1));
    assert_int_equal(claim("A", "n", ""), 1);
    assert_true(finish_with(1, "n", (struct ending){ .error = "E" }) && is(1, ACTION_APPLIED));
    assert_true(decide(queue_revert, 1) && claim("A", "n", "") == 1 && finish(1, "n"));
    assert_true(is(1, ACTION_REVERTED));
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
    int64_t id = claim(binding ? "B" : "A", "n", "");
    if (!id)
        return;
    assert_true(model->approved[id] && !model->applied[id]);
    assert_true(!model->needs[id] || model->applied[model->needs[id]]);
    for (int i = 1; i < id; i++)
        assert_true(model->binding[i] != binding || model->applied[i] || is(i, ACTION_REJECTED));
    model->approved[id] = false;
    model->applied[id] = pick(3);
    assert_true(finish_with(
        id, "n", (struct ending){ .unsure = pick(2), .error = model->applied[id] ? NULL : "E" }));
}

static void model_step(struct model *model)
{
    int binding = pick(2), choice = pick(8);
    const struct actions *open = ledger_open_actions(&ledger);
    size_t count = open->count, index = (size_t)pick(count > 3 ? 3 : 1);
    int id = count && pick(5) ? (int)open->at[index]->id : pick((int)ledger.last_id + 1);
    bool was_pending = is(id, ACTION_PENDING);
    if (choice < 2 && count < 8) {
        int needs = id && pick(2) ? id : 0;
        if (submit(binding ? "B" : "A", 1, needs)) {
            model->binding[ledger.last_id] = binding;
            model->needs[ledger.last_id] = needs;
        }
    } else if (choice < 4) {
        model->approved[id] |= decide(queue_approve, id) && was_pending;
        model->approved[id] |= decide(queue_retry, id);
    } else if (choice == 4 && !pick(3)) {
        decide(queue_reject, id);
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
        assert_int_equal(is(id, ACTION_APPLIED), model.applied[id]);
        applied += model.applied[id];
    }
    assert_true(applied > 20);
}

static struct allowed allowed;
static size_t spent;

/* The next attempt: `plan` is NULL unless it is the first. */
static void begin_attempt(const char *plan, bool retried)
{
    const struct proposal *proposal = plan ? READ(proposal, "{'requests':%s}", plan) : NULL;
    allowed = proposal ? allowed_new(pool, proposal->requests, NULL, retried)
                       : allowed_new(pool, allowed.plan, allowed.journal, retried);
}

static enum verdict ask(const char *url, const char *body)
{
    struct http_request request = { "POST", url, .body = span_of(body) };
    enum verdict verdict = allowed_spend(&allowed, &request, &spent, &fault);
    if (verdict == VERDICT_SEND)
        allowed.journal->sent.at[spent]->serial = 1;
    return verdict;
}

static void answer(int status)
{
    json_t *reply =
        json_pack("{sis{}so}", "status", status, "headers", "body", value_bytes(SPAN("")));
    journal_settle(&allowed, spent, &(struct delivery){ HTTP_ANSWERED, .reply = reply },
                   ANSWER_RESULT);
    json_decref(reply);
}

static void a_request_must_fit_the_plan(void **state)
{
    begin_attempt("[{'method':'POST','url':'https://a.test/{}/c?q=1','body':'eWVz'}]", false);
    assert_int_equal(ask("https://a.test/7/c?q=1", "no"), VERDICT_REFUSED);
    assert_int_equal(ask("https://a.test/7/8/c?q=1", "yes"), VERDICT_REFUSED);
    assert_int_equal(ask("https://a.test/7/c?q=2", "yes"), VERDICT_REFUSED);
    assert_int_equal(ask("https://a.test/7/c?q=1", "yes"), VERDICT_SEND);
    answer(500);
    assert_int_equal(ask("https://a.test/7/c?q=1", "yes"), VERDICT_REFUSED);
}

static void only_a_person_sends_again(void **state)
{
    const char *url = "https://a.test/c";
    begin_attempt("[{'method':'POST','url':'https://a.test/c'}]", false);
    assert_int_equal(ask(url, "x"), VERDICT_SEND);
    answer(500);
    begin_attempt(NULL, false);
    assert_int_equal(ask(url, "x"), VERDICT_REPLAY);
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "x"), VERDICT_SEND);
    begin_attempt(NULL, false);
    assert_int_equal(ask(url, "changed"), VERDICT_REFUSED);

    /* A refusal now says nothing of the one before. */
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "x"), VERDICT_SEND);
    answer(422);
    assert_true(journal_has(allowed.journal, SENT_UNKNOWN));
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "x"), VERDICT_SEND);
    answer(201);
    begin_attempt(NULL, true);
    assert_int_equal(ask(url, "changed"), VERDICT_REPLAY);
}

static enum sent_state state_of(const char *method, int status, const char *header,
                                enum answer said)
{
    begin_attempt(pool_printf(pool, "[{'method':'%s','url':'https://a.test/c'}]", method), false);
    allowed_spend(&allowed, &(struct http_request){ method, "https://a.test/c", .body = SPAN("") },
                  &spent, &fault);
    json_t *reply = pool_take(pool, json_pack("{sis{ss}so}", "status", status, "headers", header,
                                              "5", "body", value_bytes(SPAN(""))));
    journal_settle(&allowed, spent, &(struct delivery){ HTTP_ANSWERED, .reply = reply }, said);
    return allowed.journal->sent.at[spent]->state;
}

static void only_a_refusal_is_a_failure(void **state)
{
    static const int statuses[][14] = {
        [SENT_DONE] = { 200, 202, 204, 302, 303 },
        [SENT_FAILED] = { 307, 308, 400, 401, 404, 409, 422, 429, 501, 505, 511 },
        [SENT_UNKNOWN] = { 300, 301, 304, 408, 499, 500, 502, 503, 504, 507, 520, 524, 599 },
    };
    for (enum sent_state wanted = SENT_UNKNOWN; wanted <= SENT_FAILED; wanted++)
        for (const int *status = statuses[wanted]; *status; status++)
            if (state_of("POST", *status, "age", ANSWER_RESULT) != wanted)
                fail_msg("%d was misjudged", *status);
    assert_int_equal(state_of("DELETE", 302, "age", ANSWER_RESULT), SENT_UNKNOWN);
    assert_int_equal(state_of("POST", 503, "retry-after", ANSWER_RESULT), SENT_FAILED);
    assert_int_equal(state_of("POST", 502, "retry-after", ANSWER_RESULT), SENT_UNKNOWN);

    assert_int_equal(state_of("POST", 200, "age", ANSWER_REFUSED), SENT_FAILED);
    assert_int_equal(state_of("POST", 200, "age", ANSWER_SILENT), SENT_UNKNOWN);
    assert_int_equal(state_of("POST", 400, "age", ANSWER_SILENT), SENT_FAILED);
    assert_int_equal(state_of("POST", 400, "age", ANSWER_BROKEN), SENT_UNKNOWN);
    assert_int_equal(state_of("POST", 500, "age", ANSWER_REFUSED), SENT_UNKNOWN);
}

static enum verdict retry_stored(int status, const char *more)
{
    begin_attempt("[{'method':'POST','url':'https://a.test/c'}]", false);
    allowed.journal = READ(journal,
                           "{'journal':[{'state':'failed','serial':1,%s"
                           "'reply':{'status':%d,'headers':{},'body':''}}]}",
                           more, status);
    begin_attempt(NULL, true);
    return ask("https://a.test/c", "x");
}

static void a_stored_failure_that_was_no_refusal_takes_a_second_retry(void **state)
{
    assert_int_equal(retry_stored(422, ""), VERDICT_SEND);
    assert_int_equal(retry_stored(200, "'refused':true,"), VERDICT_SEND);
    assert_int_equal(retry_stored(200, ""), VERDICT_REPLAY);
    assert_int_equal(retry_stored(502, ""), VERDICT_REPLAY);
    assert_true(journal_has(allowed.journal, SENT_UNKNOWN));
    begin_attempt(NULL, true);
    assert_int_equal(ask("https://a.test/c", "x"), VERDICT_SEND);
}

static void alike_requests_are_told_apart(void **state)
{
    const char *url = "https://a.test/c";
    begin_attempt("[{'method':'POST','url':'https://a.test/c'},"
                  " {'method':'POST','url':'https://a.test/c'}]",
                  false);
    assert_int_equal(ask(url, "first"), VERDICT_SEND);
    answer(201);
    begin_attempt(NULL, false);
    assert_int_equal(ask(url, "second"), VERDICT_SEND);
    answer(504);
    assert_true(journal_has(allowed.journal, SENT_UNKNOWN));
    assert_int_equal(ask(url, "first"), VERDICT_REPLAY);
    assert_int_equal(ask(url, "third"), VERDICT_REFUSED);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, pool_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_claim_fences_out_the_one_before),
        TEST(a_ledger_is_bounded),
        TEST(false_is_not_approved),
        TEST(a_rule_approves_only_its_own_kind_in_its_turn),
        TEST(a_rejection_takes_what_builds_on_it),
        TEST(a_revert_waits_for_what_builds_on_it_and_then_goes_first),
        TEST(random_decisions_keep_the_order),
        POOLED(a_request_must_fit_the_plan),
        POOLED(only_a_person_sends_again),
        POOLED(only_a_refusal_is_a_failure),
        POOLED(a_stored_failure_that_was_no_refusal_takes_a_second_retry),
        POOLED(alike_requests_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
