/* The calling rule, and the queue of waiters, on the real loop. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"
#include "op/waiters.h"

/* An operation's name is a letter. It is noted in capitals as it starts, and as it calls back. */
struct named {
    OP_HEADER;
    const char *name;
};

static struct buf story;
static struct named *running;

static bool no_jobs(void)
{
    return false;
}

static void stop(void *arg)
{
    loop_stop();
}

static void assert_story_after_a_turn(const char *expected)
{
    struct timer timer = { 0 };
    timer_start(&timer, 1, stop, NULL);
    loop_run(no_jobs);
    assert_string_equal(buf_cstring(&story), expected);
    buf_free(&story);
}

static void heard(void *name, const struct fault *fault, json_t *value)
{
    buf_printf(&story, "%s%s%s ", (char *)name, fault ? fault->message : "",
               value ? json_string_value(value) : "");
}

static void start(void *op)
{
    running = op;
    buf_printf(&story, "%c ", running->name[0] - 'a' + 'A');
}

static struct named *named_new(const char *name)
{
    struct named *op = value_op_new(sizeof *op, heard, (void *)name);
    op->name = name;
    return op;
}

static void finish(struct named *op, const char *result)
{
    value_op_finish(op, NULL, pool_take(op->pool, json_string(result)));
}

static void no_callback_runs_before_its_function_returns(void **state)
{
    value_refuse(heard, "a", FAULT(FAULT_INVALID, "!"));
    finish(named_new("b"), "=1");
    struct named *slow = named_new("c");
    assert_int_equal(story.len, 0);
    assert_story_after_a_turn("a! b=1 ");

    /* Later there is no waiting, so nothing can come between a read and its callback. */
    finish(slow, "=2");
    assert_string_equal(buf_cstring(&story), "c=2 ");
    buf_free(&story);
}

static void a_subject_has_one_running_at_a_time(void **state)
{
    struct waiters waiters = { .start = start };
    struct named *a = named_new("a"), *b = named_new("b"), *c = named_new("c");
    waiters_join(&waiters, "one", a);
    waiters_join(&waiters, "one", b);
    waiters_join(&waiters, "other", c);
    assert_story_after_a_turn("A C ");
    assert_ptr_equal(waiters_next(&waiters, "one", a), b);
    op_end(a, FAULT(FAULT_INVALID, "!"));
    finish(b, "");
    finish(c, "");
    assert_story_after_a_turn("a! B b c ");
    assert_null(waiters.lines);
}

static void those_who_come_during_a_run_share_the_next(void **state)
{
    struct waiters waiters = { .start = start, .share = true };
    waiters_join(&waiters, "one", named_new("a"));
    waiters_join(&waiters, "one", named_new("b"));
    assert_story_after_a_turn("A ");
    waiters_join(&waiters, "one", named_new("c"));
    waiters_join(&waiters, "one", named_new("d"));
    finish(running, "=1");
    assert_story_after_a_turn("a=1 b=1 C ");
    finish(running, "=2");
    assert_story_after_a_turn("c=2 d=2 ");
    assert_null(waiters.lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_callback_runs_before_its_function_returns),
        cmocka_unit_test(a_subject_has_one_running_at_a_time),
        cmocka_unit_test(those_who_come_during_a_run_share_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
