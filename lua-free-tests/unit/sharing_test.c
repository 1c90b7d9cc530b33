/* The graph of grants: who is reached, and which edits are legal. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/calls/method.h"
#include "kernel/sharing/edits.h"
#include "rules.h"

/* A user's id and name are one letter, and the owner is "a". */
enum { USERS = 8, GROUPS = 3, NOW = 1000 };

static struct graph *graph;
static struct texts lost;
static struct fault fault;

static int graph_new(void **state)
{
    pool_set_up(state);
    graph = READ(graph, "{}");
    graph->gadget = RECORD_NEW(pool, gadget, .owner = "a", .owner_name = "a");
    return 0;
}

static bool run(const char *user, edit_fn *fn, struct edit_input input)
{
    struct edit edit = { graph, graph_reach(graph), user, user, input, .now = NOW };
    bool ok = fn(&edit, &fault);
    lost = (struct texts){ 0 };
    graph_settle(graph_reach(graph), &lost);
    return ok;
}

#define RUN(user, fn, ...) run(user, fn, (struct edit_input){ __VA_ARGS__ })

static enum role role_called(const char *name)
{
    return text_equal(name, "build") ? ROLE_BUILD : ROLE_USE;
}

static bool share(const char *by, const char *to, const char *role)
{
    return RUN(by, edit_grant, .user = to, .name = to, .role = role_called(role));
}

static bool withdraw(const char *by, const char *user)
{
    return RUN(by, edit_remove, .user = user, .name = user);
}

/* Its key's hash is its id. */
static void add_link(const char *by, const char *id, const char *role, int expires, int uses)
{
    assert_true(RUN(by, edit_grant, .link = id, .hash = id, .role = role_called(role),
                    .expires = expires, .uses = uses));
}

static bool redeem(const char *user, const char *hash)
{
    return RUN(user, edit_redeem, .hash = hash);
}

static void set_standing(const char *user, json_t *groups, int expires, bool suspended)
{
    ARRAY_REMOVE(graph->standings, ARRAY_FIND(graph->standings, user, user));
    ARRAY_ADD(pool, graph->standings,
              RECORD_NEW(pool, standing, .user = user, .name = user, .groups = groups,
                         .expires = expires, .suspended = suspended));
}

static const char *letter(unsigned index)
{
    static const char *const letters[USERS] = { "a", "b", "c", "d", "e", "f", "g", "h" };
    return letters[index];
}

/* One character for each user: Owner, Build, Use or nothing. */
static const char *roles(void)
{
    static char text[USERS + 1];
    const struct reach *reach = graph_reach(graph);
    for (unsigned i = 0; i < USERS; i++)
        text[i] = "-UBO"[reach_role(reach, letter(i))];
    return text;
}

static void a_cycle_keeps_nobody_in(void **state)
{
    assert_true(share("a", "b", "build") && share("b", "c", "build") && share("c", "d", "build") &&
                share("d", "c", "build"));
    assert_string_equal(roles(), "OBBB----");
    assert_true(withdraw("b", "c"));
    assert_string_equal(roles(), "OB------");
    assert_int_equal(lost.count, 2);
    assert_true(share("a", "d", "build"));
    assert_string_equal(roles(), "OBBB----");
}

static void a_diamond_keeps_its_other_side(void **state)
{
    assert_true(share("a", "b", "build") && share("a", "c", "build") && share("b", "d", "build") &&
                share("c", "d", "use") && share("d", "e", "build"));
    assert_string_equal(roles(), "OBBBB---");
    assert_true(withdraw("a", "b"));
    assert_string_equal(roles(), "O-BUU---");
    assert_int_equal(lost.count, 1);
    assert_true(withdraw("a", "c"));
    assert_string_equal(roles(), "O-------");
}

static void a_grant_gives_no_more_than_its_maker_has(void **state)
{
    assert_true(share("a", "b", "build") && share("b", "c", "build") && share("a", "b", "use"));
    assert_string_equal(roles(), "OUU-----");
    assert_false(share("c", "d", "use"));
    assert_int_equal(fault.code, FAULT_DENIED);
    assert_false(share("h", "d", "use"));
    assert_int_equal(fault.code, FAULT_NOT_FOUND);
}

static void a_builder_removes_only_their_own_grants(void **state)
{
    assert_true(share("a", "b", "build") && share("a", "c", "use") && share("b", "c", "build"));
    assert_true(withdraw("b", "c"));
    assert_string_equal(roles(), "OBU-----");
    assert_false(withdraw("b", "c"));
    assert_int_equal(fault.code, FAULT_DENIED);
    assert_false(withdraw("b", "a") || share("b", "a", "use") || share("b", "b", "use"));
    assert_true(share("b", "c", "build") && withdraw("a", "c"));
    assert_string_equal(roles(), "OB------");
    assert_true(RUN("b", edit_leave, 0));
    assert_int_equal(graph->people.count, 0);
}

static void groups_and_suspensions_count_along_a_path(void **state)
{
    set_standing("b", parse("{'x':true}"), 7, false);
    set_standing("d", parse("{'y':true}"), 5, false);
    assert_true(RUN("a", edit_grant, .group = "x", .role = ROLE_BUILD));
    assert_true(RUN("b", edit_enter, 0) && share("b", "c", "use"));
    assert_string_equal(roles(), "OBU-----");
    assert_int_equal(graph_expiry(graph), 7);
    assert_false(withdraw("a", "b"));
    assert_non_null(strstr(fault.message, "member of the group x"));
    set_standing("a", NULL, 0, true);
    assert_string_equal(roles(), "OBU-----");
    set_standing("b", parse("{'x':true}"), 0, true);
    assert_string_equal(roles(), "O-------");
}

static void a_link_limits_redeeming_and_hangs_from_its_maker(void **state)
{
    assert_true(share("a", "b", "build"));
    add_link("b", "twice", "use", NOW + 1, 2);
    add_link("b", "old", "use", NOW, 0);
    assert_false(redeem("c", "old") || redeem("c", "wrong"));
    assert_true(redeem("a", "twice") && redeem("c", "twice") && redeem("c", "twice") &&
                redeem("d", "twice"));
    assert_false(redeem("e", "twice"));
    assert_string_equal(roles(), "OBUU----");

    add_link("b", "open", "build", 0, 0);
    assert_true(redeem("e", "open") && redeem("f", "open") && withdraw("b", "e") &&
                RUN("f", edit_leave, 0));
    assert_false(redeem("e", "open"));
    assert_true(redeem("f", "open") && withdraw("a", "b"));
    assert_string_equal(roles(), "O-------");
    assert_false(redeem("g", "open"));
}

static bool transfer(const char *from, const char *to)
{
    return RUN("h", edit_transfer, .from = from, .user = to, .name = to);
}

static void a_transfer_keeps_all_but_the_old_owner(void **state)
{
    add_link("a", "link", "use", 0, 0);
    assert_true(share("a", "b", "build") && share("a", "c", "build") && share("b", "c", "use") &&
                redeem("d", "link"));
    assert_true(transfer("c", "b"));
    assert_string_equal(roles(), "OBBU----");
    assert_true(transfer("a", "b"));
    assert_string_equal(roles(), "-OBU----");
    assert_true(texts_have(&lost, "a"));
    assert_int_equal(graph->grants.count, 2);
    assert_false(redeem("a", "link"));
}

static void a_prohibition_admits_nobody_new(void **state)
{
    add_link("a", "link", "use", 0, 0);
    graph->gadget->sharing_prohibited = true;
    assert_false(share("a", "b", "use") || redeem("b", "link") || transfer("a", "b"));
    assert_string_equal(roles(), "O-------");
}

static void each_limit_is_exact(void **state)
{
    struct grant to_user = { .user = "x" }, to_group = { .group = "x" }, link = { .link = "x" };
    const struct {
        struct grant *grant;
        int max;
    } limits[] = { { &to_user, GRANTS_MAX }, { &to_group, GROUP_GRANTS_MAX } };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        for (int count = 1; count <= limits[i].max + 1; count++) {
            ARRAY_ADD(pool, graph->grants, limits[i].grant);
            assert_int_equal(graph_fits(graph, &fault), count <= limits[i].max);
        }
        graph->grants.count = 0;
    }
    ARRAY_ADD(pool, graph->grants, &link);
    for (int count = 1; count <= GUESTS_MAX + 1; count++) {
        ARRAY_ADD(pool, link.guests,
                  RECORD_NEW(pool, guest, .user = pool_printf(pool, "%d", count)));
        assert_int_equal(graph_fits(graph, &fault), count <= GUESTS_MAX);
    }
    link.guests.count = 0;
    for (int count = 1; count <= PEOPLE_MAX + 1; count++) {
        graph_add_person(graph, pool_printf(pool, "%d", count), "x");
        assert_int_equal(graph_fits(graph, &fault), count <= PEOPLE_MAX);
    }
}

static void a_new_method_is_the_owners_alone(void **state)
{
    const struct method new_method = { .name = "newMethod" };
    const struct method get_metadata = { "getMetadata", .role = ROLE_USE };
    assert_true(role_may_call(ROLE_OWNER, &new_method));
    assert_false(role_may_call(ROLE_BUILD, &new_method));
    assert_false(role_may_call(ROLE_NONE, &get_metadata));
}

/* ---- Against a model, in which a grant is just the set of users that it leads to ---- */

enum { EDGES_MAX = 14 };

struct model {
    struct {
        unsigned by, to; /* a user; a set of them */
        enum role role;
    } edges[EDGES_MAX];
    unsigned count, members[GROUPS], suspended;
};

static unsigned pick(unsigned below)
{
    static uint64_t seed = 5;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33) % below;
}

static void add_random_standing(struct model *model, unsigned user)
{
    json_t *groups = parse("{}");
    for (unsigned group = 0; group < GROUPS; group++) {
        if (pick(4))
            continue;
        model->members[group] |= 1U << user;
        json_object_set(groups, letter(group), json_true());
    }
    bool suspended = !pick(8);
    model->suspended |= (unsigned)suspended << user;
    set_standing(letter(user), groups, 0, suspended);
}

static void add_random_grant(struct model *model)
{
    unsigned by = pick(4) ? pick(USERS) : 0, kind = pick(4), one = pick(USERS), to = 1U << one;
    enum role role = pick(3) ? ROLE_BUILD : ROLE_USE;
    struct grant *grant = RECORD_NEW(pool, grant, .by = letter(by), .role = role);
    if (kind == 0) {
        to = model->members[one % GROUPS];
        grant->group = letter(one % GROUPS);
    } else if (kind == 1) {
        grant->link = "id";
        ARRAY_ADD(pool, grant->guests,
                  RECORD_NEW(pool, guest, .user = letter(one), .admitted = true));
        ARRAY_ADD(pool, grant->guests, RECORD_NEW(pool, guest, .user = letter((one + 1) % USERS)));
    } else {
        grant->user = letter(one);
    }
    ARRAY_ADD(pool, graph->grants, grant);
    model->edges[model->count].by = by;
    model->edges[model->count].to = to;
    model->edges[model->count++].role = role;
}

static void model_roles(const struct model *model, enum role best[USERS])
{
    best[0] = ROLE_OWNER;
    for (unsigned round = 0; round < USERS * model->count; round++) {
        unsigned i = round % model->count;
        enum role has = best[model->edges[i].by];
        enum role gives = has < model->edges[i].role ? has : model->edges[i].role;
        for (unsigned user = 0; user < USERS; user++)
            if (model->edges[i].to & ~model->suspended & 1U << user && gives > best[user])
                best[user] = gives;
    }
}

static void random_graphs_agree_with_the_model(void **state)
{
    unsigned seen[ROLE_OWNER + 1] = { 0 };
    for (int round = 0; round < 3000; round++) {
        struct model model = { 0 };
        graph->grants.count = 0;
        for (unsigned user = 0; user < USERS; user++)
            add_random_standing(&model, user);
        for (unsigned count = 1 + pick(EDGES_MAX); count--;)
            add_random_grant(&model);
        enum role best[USERS] = { ROLE_NONE };
        model_roles(&model, best);

        const struct reach *reach = graph_reach(graph);
        for (unsigned user = 0; user < USERS; user++) {
            const struct reached *found = reach_find(reach, letter(user));
            assert_int_equal(reach_role(reach, letter(user)), best[user]);
            seen[best[user]]++;
            /* The path shown must end at the owner, and give that role. */
            for (int steps = 0; found && found->grant; found = reach_find(reach, found->grant->by))
                assert_true(found->grant->role >= best[user] && ++steps < USERS);
            assert_int_equal(found ? found->role : ROLE_NONE, best[user] ? ROLE_OWNER : ROLE_NONE);
        }
    }
    assert_true(seen[ROLE_NONE] > 1000 && seen[ROLE_USE] > 1000 && seen[ROLE_BUILD] > 1000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, graph_new, pool_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_cycle_keeps_nobody_in),
        TEST(a_diamond_keeps_its_other_side),
        TEST(a_grant_gives_no_more_than_its_maker_has),
        TEST(a_builder_removes_only_their_own_grants),
        TEST(groups_and_suspensions_count_along_a_path),
        TEST(a_link_limits_redeeming_and_hangs_from_its_maker),
        TEST(a_transfer_keeps_all_but_the_old_owner),
        TEST(a_prohibition_admits_nobody_new),
        TEST(each_limit_is_exact),
        TEST(a_new_method_is_the_owners_alone),
        TEST(random_graphs_agree_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
