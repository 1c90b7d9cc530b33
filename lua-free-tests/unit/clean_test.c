/* The cache of an actor's SQL pages. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "actor/sql/clean.h"
#include "base/protocol.h"

static bool memory_is_short;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    if (memory_is_short)
        clean_shrink();
    return __real_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void put(uint32_t from, uint32_t to)
{
    char page[STORE_BLOCK_SIZE] = "";
    for (uint32_t number = from; number <= to; number++) {
        memcpy(page + 100, &number, sizeof number);
        clean_put(number, page);
    }
}

/* Each one that is held must have its own bytes. */
static size_t held(uint32_t from, uint32_t to)
{
    size_t count = 0;
    for (uint32_t number = from, got; number <= to; number++) {
        if (!clean_read(number, &got, 100, sizeof got))
            continue;
        assert_int_equal(got, number);
        count++;
    }
    return count;
}

static void keeps_the_pages_used_last_within_its_limit(void **state)
{
    clean_limit(1024);
    put(1, 1024);
    assert_int_equal(clean_room(), 0);
    assert_int_equal(held(1, 10), 10);
    clean_forget(500);
    put(2001, 2011);
    assert_int_equal(held(11, 20) + held(500, 500), 0);
    assert_int_equal(held(1, 3000), 1024);
    clean_limit(600);
    assert_int_equal(held(1, 3000), 512);
    clean_forget_all();
    assert_int_equal(held(1, 3000), 0);
}

static void gives_way_inside_malloc_and_stays_smaller(void **state)
{
    clean_limit(4096);
    put(1, 2048);
    memory_is_short = true;
    put(2049, 2049);
    memory_is_short = false;
    assert_int_equal(held(1, 3000), 1);
    put(1, 3000);
    assert_int_equal(held(1, 3000), 1024);
    clean_forget_all();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_the_pages_used_last_within_its_limit),
        cmocka_unit_test(gives_way_inside_malloc_and_stays_smaller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
