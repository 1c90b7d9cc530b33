/* The rules for sources and observers: who is admitted, what may come in and go out, who leaves. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/carry.h"
#include "kernel/observers/flows.h"
#include "kernel/observers/leaving.h"
#include "kernel/observers/tracked.h"
#include "kernel/sharing/openings.h"
#include "loop/loop.h"
#include "rules.h"

#define MODULE(members)                                                                            \
    "/*! gatekeeper {\"api\":1,\"title\":\"T\"," members                                           \
    ",\"resources\":[{\"kind\":\"k\",\"url\":\"x://{a}\"}]} */"
#define SITE "https://site.test"

/* A user's id is their name, and alice owns the gadget. */
static struct ledger ledger;
static struct fault fault;

enum { BATCH = 16 };

/* Older verdicts have aged, and these sources name whoever is verified. */
static int64_t since;
static struct texts named;

/* The strings that gatekeepers were asked about in the last verification, and one that they refuse.
 */
static json_t *asked;
static const char *secret;

static int add_gatekeepers(void **state)
{
    return !gatekeeper_add(
               SPAN("docs"),
               SPAN(MODULE(
                   "\"signIn\":\"none\",\"observers\":\"each-read\",\"readsCarryData\":false")),
               &fault) ||
           !gatekeeper_add(
               SPAN("mail"),
               SPAN(MODULE("\"signIn\":\"none\",\"observers\":\"none\",\"readsCarryData\":true")),
               &fault) ||
           !gatekeeper_add(SPAN("forge"),
                           SPAN(MODULE("\"signIn\":\"required\",\"token\":{\"header\":\"X-Key\"},"
                                       "\"observers\":\"account\"")),
                           &fault);
}

static struct scope scope_of(const char *gatekeeper, const char *user, const char *url)
{
    return (struct scope){ gatekeeper,
                           user,
                           user,
                           "theirs",
                           RECORD_NEW(pool, resource, .kind = "k", .url = url),
                           RECORD_NEW(pool, service, .site = SITE) };
}

/* Its name is also its id, its URL and the id of its source. */
static struct binding *bind_as(const char *user, const char *gatekeeper, const char *name)
{
    return sources_bind(&ledger,
                        RECORD_NEW(pool, binding, .id = name, .name = name,
                                   .scope = scope_of(gatekeeper, user, name)),
                        &fault);
}

static int set_up(void **state)
{
    pool_set_up(state);
    ledger = (struct ledger){ pool, RECORD_NEW(pool, gadget, .owner = "alice"),
                              .wanted.tables = WANT_QUEUE | WANT_OBSERVED | WANT_TRACKED,
                              .now = clock_now() };
    ledger.gadget->owner_name = "alice";
    modes_know(parse("{}"));
    kernel.verify_lifetime_ms = kernel.verify_timeout_ms = 60 * 1000;
    since = ledger.now;
    named = (struct texts){ 0 };
    secret = NULL;
    asked = parse("[]");
    bool bound = bind_as("alice", "docs", "DOCS");
    ledger.aftermath = (struct aftermath){ 0 };
    return !bound;
}

static struct verification *step(const struct applicant *applicant,
                                 const struct verification *before)
{
    return admission_step(&ledger, &(struct terms){ applicant, since, true, BATCH, "node" },
                          before);
}

static struct applicant *applicant_for(const char *user)
{
    return POOL_NEW(pool, struct applicant, pool, user, user, .named = named);
}

static struct verification *begin(const char *user)
{
    return step(applicant_for(user), NULL);
}

static void answer_all(struct verification *verification, enum check_state answer)
{
    FOR_EACH (check, verification->checks) {
        if (!check->strings || check->state != CHECK_OPEN)
            continue;
        check->state = answer;
        json_array_extend(asked, check->strings);
        for (size_t i = 0; i < json_array_size(check->strings); i++) {
            if (text_equal(json_string_value(json_array_get(check->strings, i)), secret)) {
                check->state = CHECK_REFUSED;
                check->culprit = i + 1;
            }
        }
    }
}

/* Has every gatekeeper give this answer, to the end. */
static bool settle(const char *user, struct verification *verification, enum check_state answer)
{
    asked = parse("[]");
    for (; !verification->finished; verification = step(applicant_for(user), verification))
        answer_all(verification, answer);
    return !admission_obstacle(verification);
}

static bool verify(const char *user, enum check_state answer)
{
    return settle(user, begin(user), answer);
}

static void age_verdicts(void)
{

    FOR_EACH (observer, *ledger_observers(&ledger))
        FOR_EACH (each, observer->clearances)
            each->checked -= each->checked ? (int64_t)kernel.verify_lifetime_ms + 1 : 0;
}

static struct clearance *clearance(const char *user, const char *source)
{
    return clearance_of(ledger_observer(&ledger, user), ledger_source(&ledger, source));
}

/* The ids of those observers, whose names are in the text, as a gatekeeper lists them. */
static json_t *ids_of(const char *users)
{
    json_t *ids = parse("[]");
    FOR_EACH (observer, *ledger_observers(&ledger))
        if (strstr(users, observer->user))
            json_array_append_new(ids, json_string(observer->id));
    return ids;
}

static struct inflow inflow;

/* True if the gadget gets what was read. */
static bool observe(const char *binding, struct observation observation)
{
    ledger.discarded = false;
    inflow = (struct inflow){ pool, ledger_binding(&ledger, binding),
                              .observation = pool_copy(pool, &observation, sizeof observation) };
    return inflow_decide(&ledger, &inflow, &fault) && !ledger.discarded;
}

#define OBSERVE(binding, ...) observe(binding, (struct observation){ __VA_ARGS__ })

static bool submit(const char *name)
{
    struct submission submission = { ledger_binding(&ledger, name), .action.title = "T" };
    inflow = (struct inflow){ pool, submission.binding, .submission = &submission };
    return inflow_decide(&ledger, &inflow, &fault);
}

/* ---- Admission ---- */

static void one_refusal_admits_to_no_source(void **state)
{
    assert_non_null(bind_as("alice", "docs", "MORE"));
    struct verification *verification = begin("bob");
    assert_int_equal(verification->checks.count, 2);
    assert_false(clearance_is_current(clearance("bob", "DOCS")));
    verification->checks.at[0]->state = CHECK_VERIFIED;
    assert_false(settle("bob", verification, CHECK_REFUSED));
    assert_null(ledger_observer(&ledger, "bob"));
    assert_int_equal(ledger.aftermath.dismissed.count, 2);

    assert_true(verify("bob", CHECK_VERIFIED));
    assert_true(clearance_is_current(clearance("bob", "DOCS")));
    assert_true(clearance_is_current(clearance("bob", "MORE")));
    assert_int_equal(begin("alice")->checks.count, 0);
}

static void an_unanswered_check_admits_nobody(void **state)
{
    struct verification *again = step(applicant_for("bob"), begin("bob"));
    assert_true(!again->finished && admission_obstacle(again));
    assert_false(clearance_is_current(clearance("bob", "DOCS")));
}

static void an_aged_verdict_is_renewed_or_ends(void **state)
{
    assert_true(verify("bob", CHECK_VERIFIED) && verify("bob", CHECK_REFUSED));
    assert_int_equal(ledger.aftermath.evicted.count, 0);

    for (enum check_state answer = CHECK_REFUSED; answer <= CHECK_UNREACHABLE; answer++) {
        age_verdicts();
        ledger.aftermath = (struct aftermath){ 0 };
        assert_false(admission_stands(&ledger, ledger_source(&ledger, "DOCS"), "bob", since));
        assert_false(verify("bob", answer) || clearance_is_current(clearance("bob", "DOCS")));
        assert_true(texts_have(&ledger.aftermath.evicted, "bob"));
        /* He is still among those with whom the gadget is shared. */
        assert_false(OBSERVE("DOCS", .excluded = ids_of("bob")));
        assert_true(verify("bob", CHECK_VERIFIED) &&
                    clearance_is_current(clearance("bob", "DOCS")));
    }
    clearance("bob", "DOCS")->checked += 3600 * 1000;
    assert_false(verify("bob", CHECK_REFUSED));
}

static json_t *numbers(int first, int count)
{
    json_t *strings = parse("[]");
    for (int i = first; i < first + count; i++)
        json_array_append_new(strings, json_sprintf("%d", i));
    return strings;
}

static void a_long_past_is_checked_once_and_then_sampled(void **state)
{
    assert_true(OBSERVE("DOCS", .track = numbers(0, 450)));
    secret = "300";
    assert_false(verify("bob", CHECK_VERIFIED) || verify("bob", CHECK_VERIFIED));
    assert_string_equal(text_of(asked), "[\"300\"]");
    secret = NULL;
    assert_true(verify("bob", CHECK_VERIFIED));
    assert_int_equal(json_array_size(asked), 1 + (450 - 300 / BATCH * BATCH) + 4);
    assert_true(verify("carol", CHECK_VERIFIED) && json_equal(asked, numbers(0, 450)));

    json_t *sampled = parse("[]");
    for (int round = 0; round * 4 < 450; round++) {
        age_verdicts();
        assert_true(verify("bob", CHECK_VERIFIED) && json_array_size(asked) == 4);
        sampled = strings_join(pool, sampled, asked);
    }
    assert_int_equal(json_array_size(sampled), 450);

    secret = "222";
    assert_true(OBSERVE("DOCS", .track = numbers(222, 1)));
    age_verdicts();
    assert_false(verify("bob", CHECK_VERIFIED));
}

static void one_node_asks_at_a_time(void **state)
{
    begin("bob");
    struct terms terms = { applicant_for("bob"), since, true, BATCH, "another" };
    assert_true(admission_step(&ledger, &terms, NULL)->elsewhere);
    ledger.now += (int64_t)kernel.verify_timeout_ms;
    assert_non_null(admission_step(&ledger, &terms, NULL)->checks.at[0]->strings);
}

static void a_verification_that_missed_something_admits_nobody(void **state)
{
    struct verification *before_binding = begin("bob");
    assert_non_null(bind_as("alice", "docs", "MORE"));
    answer_all(before_binding, CHECK_VERIFIED);
    assert_false(settle("bob", step(applicant_for("bob"), before_binding), CHECK_REFUSED));

    struct verification *before_read = begin("bob");
    assert_true(OBSERVE("DOCS", .excluded = ids_of("bob")));
    begin("bob");
    answer_all(before_read, CHECK_VERIFIED);
    assert_false(settle("bob", step(applicant_for("bob"), before_read), CHECK_REFUSED));

    struct verification *before_doubt = begin("bob");
    secret = "a";
    assert_true(OBSERVE("DOCS", .track = parse("['a']"), .unsure = ids_of("bob")));
    assert_false(settle("bob", before_doubt, CHECK_VERIFIED));
}

static void a_private_source_is_the_owners_alone(void **state)
{
    assert_null(bind_as("bob", "mail", "MAIL"));
    assert_int_equal(fault.code, FAULT_DENIED);
    assert_non_null(bind_as("alice", "mail", "MAIL"));
    struct verification *verification = begin("bob");
    assert_int_equal(verification->checks.at[0]->state, CHECK_WAITING);
    assert_int_equal(verification->checks.at[1]->state, CHECK_PRIVATE);
    assert_false(settle("bob", verification, CHECK_VERIFIED));
}

static struct account *add_account(struct applicant *applicant, const char *id, const char *site)
{
    return ARRAY_ADD(pool, applicant->accounts,
                     RECORD_NEW(pool, account, .id = id, .gatekeeper = "forge", .site = site));
}

static const struct check *forge_check(const struct applicant *applicant)
{
    return step(applicant, NULL)->checks.at[1];
}

static void an_account_is_used_only_at_its_own_site(void **state)
{
    struct applicant bob = *applicant_for("bob");
    assert_non_null(bind_as("alice", "forge", "REPO"));
    add_account(&bob, "elsewhere", "https://other.test");
    assert_int_equal(forge_check(&bob)->state, CHECK_NEEDS_ACCOUNT);
    assert_false(admission_choose(&ledger, &bob, "REPO", "elsewhere", &fault));
    add_account(&bob, "work", SITE);
    struct account *home = add_account(&bob, "home", SITE);
    assert_int_equal(forge_check(&bob)->state, CHECK_CHOOSE_ACCOUNT);
    assert_true(admission_choose(&ledger, &bob, "REPO", "home", &fault));
    assert_int_equal(forge_check(&bob)->state, CHECK_OPEN);
    assert_string_equal(forge_check(&bob)->account, "home");
    home->expired = true;
    assert_int_equal(forge_check(&bob)->state, CHECK_EXPIRED);
    texts_add(pool, &bob.disabled, "forge");
    assert_int_equal(forge_check(&bob)->state, CHECK_DISABLED);
}

/* ---- Flows ---- */

static void a_read_is_checked_for_every_observer(void **state)
{
    assert_true(verify("bob", CHECK_VERIFIED));
    begin("carol");
    assert_false(OBSERVE("DOCS", .checked = ids_of("bob")));
    assert_int_equal(fault.code, FAULT_RETRY);
    assert_false(OBSERVE("DOCS", 0));
    assert_false(OBSERVE("DOCS", .checked = ids_of("carol"), .excluded = ids_of("bob")));
    assert_true(inflow.blockers.count == 1 && texts_have(&inflow.blockers, "bob"));
    assert_false(ledger_source(&ledger, "DOCS")->read);

    assert_true(OBSERVE("DOCS", .checked = ids_of("bob"), .excluded = ids_of("carol")));
    assert_true(ledger_source(&ledger, "DOCS")->read);
    assert_null(ledger_observer(&ledger, "carol"));
}

static void what_cannot_be_tracked_is_seen_by_nobody_else(void **state)
{
    assert_true(OBSERVE("DOCS", .track = numbers(0, TRACKED_MAX)) &&
                OBSERVE("DOCS", .track = parse("['777']")));
    assert_true(verify("bob", CHECK_VERIFIED) && verify("carol", CHECK_VERIFIED));
    assert_true(OBSERVE("DOCS", .track = parse("['one more']"), .checked = ids_of("bob"),
                        .unsure = ids_of("carol")));
    assert_false(OBSERVE("DOCS", .track = parse("['one more']")));
    age_verdicts();
    assert_true(verify("bob", CHECK_VERIFIED));
    assert_int_equal(begin("carol")->checks.at[0]->state, CHECK_TOO_MUCH);
    assert_int_equal(begin("dave")->checks.at[0]->state, CHECK_TOO_MUCH);

    texts_add(pool, &named, "DOCS");
    assert_true(verify("dave", CHECK_REFUSED));
    named.count = 0;
    assert_int_equal(begin("dave")->checks.at[0]->state, CHECK_TOO_MUCH);
}

static void a_doubt_shuts_out_a_collaborator_and_blocks_for_the_owner(void **state)
{
    assert_true(OBSERVE("DOCS", .track = numbers(0, 50)) && verify("bob", CHECK_VERIFIED));
    assert_false(OBSERVE("DOCS", .unsure = ids_of("bob")));
    assert_true(OBSERVE("DOCS", .track = parse("['a']"), .unsure = ids_of("bob")));
    assert_true(texts_have(&ledger.aftermath.evicted, "bob") &&
                OBSERVE("DOCS", .track = parse("['b']")));
    assert_true(verify("bob", CHECK_VERIFIED));
    assert_string_equal(text_of(asked), "[\"a\",\"b\",\"b\",\"a\",\"49\",\"48\"]");

    assert_true(bind_as("bob", "docs", "HIS") && verify("alice", CHECK_VERIFIED));
    assert_false(OBSERVE("HIS", .track = parse("['a']"), .unsure = ids_of("alice")));
    assert_true(inflow.doubtful && clearance_is_current(clearance("alice", "HIS")));
}

static void a_source_is_held_until_the_owner_has_passed(void **state)
{
    assert_non_null(bind_as("bob", "docs", "HIS"));
    assert_true(verify("alice", CHECK_REFUSED));
    assert_false(OBSERVE("HIS", 0) || submit("HIS"));
    assert_true(fault_is(&fault, CAUSE_HELD) && !ledger_source(&ledger, "HIS")->read);
    assert_true(verify("alice", CHECK_VERIFIED) && submit("HIS"));
    age_verdicts();
    assert_false(verify("alice", CHECK_REFUSED));
}

static void a_prohibition_needs_a_private_gadget_and_then_seals_it(void **state)
{
    const struct binding *mail = bind_as("alice", "mail", "MAIL");
    ledger.gadget->shared = true;
    assert_false(OBSERVE("DOCS", .prohibits_sharing = true));
    assert_true(submit("DOCS") && flows_let_read(ledger.gadget, mail, &fault));

    ledger.gadget->shared = false;
    assert_true(OBSERVE("DOCS", .prohibits_sharing = true));
    assert_false(submit("DOCS") || flows_let_read(ledger.gadget, mail, &fault));
    assert_int_equal(fault.code, FAULT_DENIED);
    assert_true(flows_let_read(ledger.gadget, ledger_binding(&ledger, "DOCS"), &fault));
}

static void a_binding_lets_out_only_what_its_user_may_see(void **state)
{
    const struct binding *his = bind_as("bob", "docs", "HIS");
    assert_true(flows_let_out(&ledger, his, &fault));
    assert_true(submit("DOCS"));
    assert_false(flows_let_out(&ledger, his, &fault));
    assert_true(verify("bob", CHECK_VERIFIED) && flows_let_out(&ledger, his, &fault));
    age_verdicts();
    assert_true(flows_let_out(&ledger, his, &fault));
    assert_false(verify("bob", CHECK_REFUSED));
    assert_false(flows_let_out(&ledger, his, &fault));
}

static void a_new_source_spares_only_its_user_and_the_owner(void **state)
{
    assert_true(verify("bob", CHECK_VERIFIED) && verify("carol", CHECK_VERIFIED));
    assert_non_null(bind_as("bob", "docs", "HIS"));
    assert_true(ledger.aftermath.narrowed);
    assert_true(ledger.aftermath.spared.count == 2 && texts_have(&ledger.aftermath.spared, "bob"));
    assert_non_null(bind_as("carol", "docs", "HERS"));
    assert_true(ledger.aftermath.spared.count == 1 &&
                texts_have(&ledger.aftermath.spared, "alice"));
}

/* ---- Leaving ---- */

static void a_source_that_was_read_outlives_its_binding(void **state)
{
    assert_true(bind_as("alice", "docs", "MORE") && OBSERVE("DOCS", 0));
    assert_true(sources_unbind(&ledger, "DOCS", &fault) && sources_unbind(&ledger, "MORE", &fault));
    assert_non_null(ledger_source(&ledger, "DOCS"));
    assert_null(ledger_source(&ledger, "MORE"));
    assert_int_equal(begin("bob")->checks.count, 1);
}

static void who_is_removed_takes_their_bindings_and_agents(void **state)
{
    assert_true(bind_as("bob", "docs", "HIS") && verify("bob", CHECK_VERIFIED) &&
                verify("carol", CHECK_VERIFIED));
    ARRAY_ADD(pool, ledger.gadget->agents,
              RECORD_NEW(pool, introduction, .user = "bob", .user_name = "bob"));
    struct departure departure = { .all_others = true };
    texts_add(pool, &departure.users, "alice");
    texts_add(pool, &departure.users, "carol");
    observers_remove(&ledger, &departure);
    assert_true(!ledger_observer(&ledger, "bob") && ledger_observer(&ledger, "carol"));
    assert_true(ledger_binding(&ledger, "HIS") && ledger.gadget->agents.count);

    departure.removed = true;
    observers_remove(&ledger, &departure);
    assert_true(!ledger_binding(&ledger, "HIS") && !ledger.gadget->agents.count);
    assert_non_null(ledger_binding(&ledger, "DOCS"));
}

/* ---- Agents ---- */

static struct opening *opening_at(const char *id, int64_t until)
{
    return RECORD_NEW(pool, opening, .id = id, .node = "another", .until = until);
}

/* Its node's clock is far behind. */
static void another_nodes_opening_counts_whatever_the_time(void **state)
{
    ledger.now = INT64_MAX;
    ARRAY_ADD(pool, ledger.gadget->openings, opening_at("one", 1));
    assert_false(OBSERVE("DOCS", 0));
    assert_true(fault_is(&fault, CAUSE_OVERTAKEN));
    assert_false(submit("DOCS") || sources_clear(&ledger, &fault));
}

static void an_opening_is_dropped_only_if_it_was_not_renewed(void **state)
{
    struct openings seen = { 0 }, *listed = &ledger.gadget->openings;
    ARRAY_ADD(pool, seen, opening_at("dead", INT64_MAX));
    ARRAY_ADD(pool, seen, opening_at("renewed", 2));
    ARRAY_ADD(pool, *listed, opening_at("dead", INT64_MAX));
    ARRAY_ADD(pool, *listed, opening_at("renewed", 1));
    ARRAY_ADD(pool, *listed, opening_at("new", 1));
    openings_drop_unrenewed(ledger.gadget, &seen);
    assert_int_equal(listed->count, 2);
    assert_null(ARRAY_FIND(*listed, id, "dead"));
}

static void clearing_forgets_all_that_was_read(void **state)
{
    assert_true(OBSERVE("DOCS", .track = parse("['a']"), .prohibits_sharing = true));
    assert_true(sources_clear(&ledger, &fault));
    assert_false(ledger_source(&ledger, "DOCS")->read || ledger.gadget->sharing_prohibited);
    assert_null(ledger_tracked(&ledger, "DOCS"));
}

static void carrying_keeps_only_those_who_passed_on_all_of_it(void **state)
{
    assert_true(OBSERVE("DOCS", .track = parse("['a']")));
    assert_true(verify("bob", CHECK_VERIFIED) && verify("carol", CHECK_VERIFIED));
    struct reading reading = { RECORD_NEW(pool, source, .id = "theirs",
                                          .scope = scope_of("docs", "alice", "DOCS")),
                               .strings = parse("['b']"), .grows = true };
    struct load load = { .ledger = &ledger };
    ARRAY_ADD(pool, load.readings, &reading);
    ARRAY_ADD(pool, reading.passed,
              POOL_NEW(pool, struct passing, { .user = "bob", .name = "bob" }, ledger.now));
    assert_false(carry_in(&ledger, &load, NULL, false, &fault));
    assert_true(fault_is(&fault, CAUSE_OVERTAKEN));

    reading.strings = parse("['a','b']");
    load.prohibited = ledger.gadget->shared = true;
    assert_false(carry_in(&ledger, &load, NULL, true, &fault));
    load.prohibited = false;
    assert_int_equal(carry_lacking(pool, &ledger, &load.readings, true).count, 1);
    assert_true(carry_in(&ledger, &load, NULL, false, &fault));
    assert_true(clearance_is_current(clearance("bob", "DOCS")));
    assert_false(clearance_is_current(clearance("carol", "DOCS")));
    secret = "b";
    assert_false(verify("carol", CHECK_VERIFIED));
    assert_string_equal(text_of(ledger_tracked(&ledger, "DOCS")->strings), "[\"a\",\"b\"]");
    assert_int_equal(carry_lacking(pool, &ledger, &load.readings, true).count, 0);
}

/* ---- Tables that were not loaded ---- */

static bool read_aborts(unsigned tables)
{
    int status;
    pid_t child = fork();
    if (!child) {
        ledger.wanted.tables = tables;
        OBSERVE("DOCS", .track = parse("['a']"));
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

static void a_table_that_was_not_loaded_is_not_empty(void **state)
{
    unsigned all = ledger.wanted.tables;
    assert_false(read_aborts(all));
    for (unsigned table = WANT_QUEUE; table <= WANT_TRACKED; table <<= 1)
        assert_true(read_aborts(all & ~table));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, pool_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_refusal_admits_to_no_source),
        TEST(an_unanswered_check_admits_nobody),
        TEST(an_aged_verdict_is_renewed_or_ends),
        TEST(a_verification_that_missed_something_admits_nobody),
        TEST(a_long_past_is_checked_once_and_then_sampled),
        TEST(one_node_asks_at_a_time),
        TEST(a_doubt_shuts_out_a_collaborator_and_blocks_for_the_owner),
        TEST(a_source_is_held_until_the_owner_has_passed),
        TEST(a_private_source_is_the_owners_alone),
        TEST(an_account_is_used_only_at_its_own_site),
        TEST(a_read_is_checked_for_every_observer),
        TEST(what_cannot_be_tracked_is_seen_by_nobody_else),
        TEST(a_prohibition_needs_a_private_gadget_and_then_seals_it),
        TEST(a_binding_lets_out_only_what_its_user_may_see),
        TEST(a_new_source_spares_only_its_user_and_the_owner),
        TEST(a_source_that_was_read_outlives_its_binding),
        TEST(who_is_removed_takes_their_bindings_and_agents),
        TEST(another_nodes_opening_counts_whatever_the_time),
        TEST(an_opening_is_dropped_only_if_it_was_not_renewed),
        TEST(clearing_forgets_all_that_was_read),
        TEST(carrying_keeps_only_those_who_passed_on_all_of_it),
        TEST(a_table_that_was_not_loaded_is_not_empty),
    };
    return cmocka_run_group_tests(tests, add_gatekeepers, NULL);
}
