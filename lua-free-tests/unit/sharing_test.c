/* The graph of grants: who is reached, and which edits are legal. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "kernel/calls/method.h"
#include "kernel/sharing/edits.h"
#include "store/redis/query.h"

/* A user's id and name are one letter, and the owner is "a". */
enum { USERS = 8, GROUPS = 3, NOW = 1000 };

static json_t *graph, *lost;
static struct fault fault;

static int graph_new(void **state)
{
    graph = json_pack("{s{ssss}s[]s{}s{}}", "record", "owner", "a", "ownerName", "a", "grants",
                      "people", "standings");
    lost = json_object();
    return 0;
}

static int graph_free(void **state)
{
    json_decref(graph);
    json_decref(lost);
    return 0;
}

/* Takes `input`. */
static bool run(const char *user, edit_fn *fn, json_t *input)
{
    json_t *reach = graph_reach(graph);
    struct edit edit = {
        .graph = graph, .reach = reach, .user = user, .name = user, .input = input, .now = NOW
    };
    bool ok = fn(&edit, &fault);
    json_decref(reach);
    reach = graph_reach(graph);
    json_object_clear(lost);
    graph_settle(graph, reach, lost);
    json_decref(reach);
    json_decref(edit.event);
    json_decref(input);
    return ok;
}

static bool share(const char *by, const char *to, const char *role)
{
    return run(by, edit_grant, json_pack("{ssssss}", "user", to, "name", to, "role", role));
}

static bool withdraw(const char *by, const char *user)
{
    return run(by, edit_remove, json_pack("{ssss}", "user", user, "name", user));
}

/* Its key's hash is its id. */
static void add_link(const char *by, const char *id, const char *role, int expires, int uses)
{
    assert_true(run(by, edit_grant,
                    json_pack("{sssssssisi}", "link", id, "hash", id, "role", role, "expires",
                              expires, "uses", uses)));
}

static bool redeem(const char *user, const char *hash)
{
    return run(user, edit_redeem, json_pack("{ss}", "hash", hash));
}

static void set_standing(const char *user, const char *text)
{
    json_object_set_new(json_object_get(graph, "standings"), user, json_loads(text, 0, NULL));
}

/* One character for each user: Owner, Build, Use or nothing. */
static const char *roles(void)
{
    static char text[USERS + 1];
    json_t *reach = graph_reach(graph);
    for (int i = 0; i < USERS; i++)
        text[i] = "-UBO"[role_of(json_object_get(reach, (char[]){ (char)('a' + i), '\0' }))];
    json_decref(reach);
    return text;
}

static void a_cycle_keeps_nobody_in(void **state)
{
    assert_true(share("a", "b", "build") && share("b", "c", "build") && share("c", "d", "build") &&
                share("d", "c", "build"));
    assert_string_equal(roles(), "OBBB----");
    assert_true(withdraw("b", "c"));
    assert_string_equal(roles(), "OB------");
    assert_int_equal(json_object_size(lost), 2);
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
    assert_int_equal(json_object_size(lost), 1);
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
    assert_true(run("b", edit_leave, NULL));
    assert_int_equal(json_object_size(json_object_get(graph, "people")), 0);
}

static void groups_and_suspensions_count_along_a_path(void **state)
{
    set_standing("b", "{\"groups\": {\"x\": true}, \"expires\": 7}");
    set_standing("d", "{\"groups\": {\"y\": true}, \"expires\": 5}");
    assert_true(run("a", edit_grant, json_pack("{ssss}", "group", "x", "role", "build")));
    assert_true(run("b", edit_enter, NULL) && share("b", "c", "use"));
    assert_string_equal(roles(), "OBU-----");
    assert_int_equal(graph_expiry(graph), 7);
    assert_false(withdraw("a", "b"));
    assert_non_null(strstr(fault.message, "member of the group x"));
    set_standing("a", "{\"suspended\": true}");
    assert_string_equal(roles(), "OBU-----");
    set_standing("b", "{\"groups\": {\"x\": true}, \"suspended\": true}");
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
                run("f", edit_leave, NULL));
    assert_false(redeem("e", "open"));
    assert_true(redeem("f", "open") && withdraw("a", "b"));
    assert_string_equal(roles(), "O-------");
    assert_false(redeem("g", "open"));
}

static bool transfer(const char *from, const char *to)
{
    return run("h", edit_transfer, json_pack("{ssssss}", "from", from, "user", to, "name", to));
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
    assert_non_null(json_object_get(lost, "a"));
    assert_int_equal(json_array_size(json_object_get(graph, "grants")), 2);
    assert_false(redeem("a", "link"));
}

static void a_prohibition_admits_nobody_new(void **state)
{
    add_link("a", "link", "use", 0, 0);
    json_object_set(json_object_get(graph, "record"), "sharingProhibited", json_true());
    assert_false(share("a", "b", "use") || redeem("b", "link") || transfer("a", "b"));
    assert_string_equal(roles(), "O-------");
}

static void each_limit_is_exact(void **state)
{
    static const struct {
        const char *kind;
        int max;
    } limits[] = { { "user", GRANTS_MAX }, { "group", GROUP_GRANTS_MAX } };
    json_t *grants = json_object_get(graph, "grants");
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        for (int count = 1; count <= limits[i].max + 1; count++) {
            json_array_append_new(grants, json_pack("{ss}", limits[i].kind, "x"));
            assert_int_equal(graph_fits(graph, &fault), count <= limits[i].max);
        }
        json_array_clear(grants);
    }
    json_t *guests = json_object(), *sets[] = { guests, json_object_get(graph, "people") };
    json_array_append_new(grants, json_pack("{so}", "guests", guests));
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        int max = i ? PEOPLE_MAX : GUESTS_MAX;
        for (int count = 1; count <= max + 1; count++) {
            char id[16];
            (void)snprintf(id, sizeof id, "%d", count);
            json_object_set(sets[i], id, json_true());
            assert_int_equal(graph_fits(graph, &fault), count <= max);
        }
        json_object_clear(sets[i]);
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

static const char *letter(unsigned index)
{
    static const char *const letters[USERS] = { "a", "b", "c", "d", "e", "f", "g", "h" };
    return letters[index];
}

static void add_random_standing(struct model *model, unsigned user)
{
    json_t *groups = json_object();
    for (unsigned group = 0; group < GROUPS; group++) {
        if (pick(4))
            continue;
        model->members[group] |= 1U << user;
        json_object_set(groups, letter(group), json_true());
    }
    bool suspended = !pick(8);
    model->suspended |= (unsigned)suspended << user;
    json_object_set_new(
        json_object_get(graph, "standings"), letter(user),
        json_pack("{soso*}", "groups", groups, "suspended", suspended ? json_true() : NULL));
}

static void add_random_grant(struct model *model)
{
    unsigned by = pick(4) ? pick(USERS) : 0, kind = pick(4), one = pick(USERS), to = 1U << one;
    enum role role = pick(3) ? ROLE_BUILD : ROLE_USE;
    json_t *grant = json_pack("{ssss}", "by", letter(by), "role", role_name(role));
    if (kind == 0) {
        to = model->members[one % GROUPS];
        json_object_set_new(grant, "group", json_string(letter(one % GROUPS)));
    } else if (kind == 1) {
        json_object_update_new(grant, json_pack("{sss{sbsb}}", "link", "id", "guests", letter(one),
                                                1, letter((one + 1) % USERS), 0));
    } else {
        json_object_set_new(grant, "user", json_string(letter(one)));
    }
    json_array_append_new(json_object_get(graph, "grants"), grant);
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
        json_array_clear(json_object_get(graph, "grants"));
        for (unsigned user = 0; user < USERS; user++)
            add_random_standing(&model, user);
        for (unsigned count = 1 + pick(EDGES_MAX); count--;)
            add_random_grant(&model);
        enum role best[USERS] = { ROLE_NONE };
        model_roles(&model, best);

        json_t *reach = graph_reach(graph);
        for (unsigned user = 0; user < USERS; user++) {
            const json_t *found = json_object_get(reach, letter(user));
            assert_int_equal(role_of(found), best[user]);
            seen[best[user]]++;
            /* The path shown must end at the owner, and give that role. */
            int steps = 0;
            for (const json_t *grant; (grant = json_object_get(found, "grant"));
                 found = json_object_get(reach, record_string(grant, "by")))
                assert_true(role_of(grant) >= best[user] && ++steps < USERS);
            assert_int_equal(role_of(found), best[user] ? ROLE_OWNER : ROLE_NONE);
        }
        json_decref(reach);
    }
    assert_true(seen[ROLE_NONE] > 1000 && seen[ROLE_USE] > 1000 && seen[ROLE_BUILD] > 1000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, graph_new, graph_free)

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
