/* What cosd makes of the numbers that a hostile gatekeeper gives for its callers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "kernel/calls/guestbook.h"
#include "rpc/port.h"

static struct callers delivered;

static void deliver(void *self, struct span path, struct payload *args, struct cap *result)
{
    delivered = callers_now;
}

static void wake(void *arg)
{
}

/* False if the message ends the session, so that the call after it does not arrive. */
static bool is_heard(const char *message)
{
    static const struct cap_ops ops = { .deliver = deliver };
    static const struct rpc_limits limits = {
        .message = 400, .depth = 8, .exports = 8, .calls = 8, .memory = 4000
    };
    struct cap *host = cap_new(CAP_OBJECT, &ops, NULL);
    struct port *port = port_new(&(struct port_config){
        .main = host, .limits = &limits, .wake = wake, .hears_callers = true });
    const char *messages[] = { "[\"callers\",9,10]", message, "[\"push\",[\"pipeline\",0,[],[]]]" };
    delivered = (struct callers){ { 99 } };
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        port_input(port, &(struct frame){ .type = FRAME_MESSAGE, .payload = span_of(messages[i]) });
        port_step(port);
    }
    port_free(port);
    cap_unref(host);
    cap_run();
    return delivered.numbers[0] != 99;
}

static void a_message_has_up_to_eight_numbers(void **state)
{
    assert_true(is_heard("[\"callers\",1,2,3,4,5,6,7,65535]"));
    assert_int_equal(delivered.numbers[7], 65535);
    assert_true(is_heard("[\"callers\",3,3]"));
    assert_memory_equal(&delivered, &(struct callers){ { 3 } }, sizeof delivered);
    assert_true(is_heard("[\"callers\"]"));
    assert_false(callers_known(&delivered));

    assert_false(is_heard("[\"callers\",1,2,3,4,5,6,7,8,9]"));
    assert_false(is_heard("[\"callers\",65537]"));
    assert_false(is_heard("[\"callers\",1,0,2]"));
    assert_false(is_heard("[\"callers\",\"alice\"]"));
}

static uint16_t sign(struct guestbook *book, int index)
{
    json_t *guest = json_pack("{so}", "user", json_sprintf("user%d", index));
    uint16_t number = guestbook_sign(book, guest);
    json_decref(guest);
    return number;
}

static void assert_reads(const char *gadget, struct callers callers, const char *expected)
{
    json_t *guests = guestbook_read(gadget, &callers);
    char *text = json_dumps(guests, JSON_COMPACT);
    assert_string_equal(text ? text : "nobody", expected);
    free(text);
    json_decref(guests);
}

static void a_number_names_only_a_guest_of_that_gadget(void **state)
{
    struct guestbook *one = guestbook_open("one"), *other = guestbook_open("other");
    uint16_t own = sign(one, 1);
    sign(other, 2);
    uint16_t foreign = sign(other, 3);
    assert_reads("one", (struct callers){ { own } }, "[{\"user\":\"user1\"}]");
    assert_reads("one", (struct callers){ { foreign } }, "nobody");
    assert_reads("one", (struct callers){ { own, foreign } }, "nobody");
    guestbook_close(one);
    guestbook_close(other);
    assert_reads("one", (struct callers){ { own } }, "nobody");
}

static void a_full_book_names_only_those_already_in_it(void **state)
{
    struct guestbook *book = guestbook_open("one");
    for (int index = 1; index <= 16384; index++)
        assert_int_equal(sign(book, index), index);
    assert_int_equal(sign(book, 16385), 0);
    assert_int_equal(sign(book, 7), 7);
    guestbook_close(book);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_has_up_to_eight_numbers),
        cmocka_unit_test(a_number_names_only_a_guest_of_that_gadget),
        cmocka_unit_test(a_full_book_names_only_those_already_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
