/* What a method's row permits when it says nothing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/calls/method.h"
#include "kernel/calls/remote.h"
#include "loop/loop.h"

void __wrap_room_refresh(void);

/* There is no Redis to ask. */
void __wrap_room_refresh(void)
{
}

static void succeed(struct call *call, json_t *const argv[])
{
    call_finish(call, NULL, NULL);
}

static const struct method rows[] = {
    { "silent", .run = succeed },
    { "open", succeed, .agents = true },
    { 0 },
};

static void a_silent_row_is_the_strictest(void **state)
{
    const struct method *silent = &rows[0];
    for (enum role role = ROLE_NONE; role <= ROLE_OWNER; role++)
        assert_int_equal(role_may_call(role, silent), role == ROLE_OWNER);
    assert_false(silent->agents);
    assert_false(silent->unverified);
    assert_false(silent->on_agent_record);
}

static bool no_jobs(void)
{
    return false;
}

static void stop(void *arg)
{
    loop_stop();
}

static void the_dispatcher_keeps_agents_from_a_silent_row(void **state)
{
    static const struct interface interface = { "Test", rows, NULL, NULL };
    static struct principal user = { .refs = 1, .kind = PRINCIPAL_USER },
                            agent = { .refs = 1, .kind = PRINCIPAL_AGENT };
    struct cap *users = interface_serve(&interface, &user);
    struct cap *agents = interface_serve(&interface, &agent);
    struct cap *answers[] = { remote_send(users, "silent", json_array()),
                              remote_send(agents, "silent", json_array()),
                              remote_send(agents, "open", json_array()) };
    struct task last = { 0 };
    task_defer_write(&last, stop, NULL);
    loop_run(no_jobs);
    assert_int_equal(answers[0]->state, CAP_FULFILLED);
    assert_int_equal(answers[1]->state, CAP_REJECTED);
    assert_int_equal(answers[2]->state, CAP_FULFILLED);
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        cap_unref(answers[i]);
    cap_unref(agents);
    cap_unref(users);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silent_row_is_the_strictest),
        cmocka_unit_test(the_dispatcher_keeps_agents_from_a_silent_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
