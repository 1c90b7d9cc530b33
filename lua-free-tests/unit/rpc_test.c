/* The Cap'n Web engine against a hostile peer. The sanitizers check that nothing is left behind. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "rpc/port.h"
#include "rpc/wire.h"

static const struct rpc_limits limits = {
    .message = 4000, .depth = 8, .exports = 20, .calls = 3, .memory = 40000, .map_work = 30000
};

static struct port *port;
static struct buf said; /* the port's messages, a line each, then "close CODE" */
static int objects;

static struct cap *new_object(void);

/* "echo" returns its arguments, "make" a new object, and "hang" never returns. */
static void deliver(void *self, struct span path, struct payload *args, struct cap *result)
{
    if (span_is(path, "[\"make\"]"))
        cap_fulfill(result, payload_from_cap(new_object()));
    else if (span_is(path, "[\"echo\"]") && args)
        cap_fulfill(result, payload_ref(args));
    else if (!span_is(path, "[\"hang\"]"))
        cap_reject(result, payload_error("TypeError", "no such method"));
    else
        payload_put_cap(self, cap_ref(result));
}

static void dispose(void *self)
{
    objects--;
}

static struct payload *hanging; /* only slots */

static struct cap *new_object(void)
{
    static const struct cap_ops ops = { .deliver = deliver, .dispose = dispose };
    objects++;
    return cap_new(CAP_OBJECT, &ops, hanging);
}

static void wake(void *arg)
{
}

static void open_port(bool batch)
{
    hanging = payload_new();
    struct cap *main_object = new_object();
    port = port_new(&(struct port_config){
        .main = main_object, .limits = &limits, .batch = batch, .wake = wake });
    cap_unref(main_object);
}

static void close_port(void)
{
    if (port)
        port_free(port);
    for (size_t i = 0; i < hanging->slot_count; i++)
        cap_reject(hanging->slots[i].cap, payload_error("Error", "ended"));
    cap_run();
    payload_unref(hanging);
    cap_run();
    buf_free(&said);
    assert_int_equal(objects, 0);
}

static const char *feed(enum frame_type type, struct span payload)
{
    said.len = 0;
    if (!port)
        return buf_cstring(&said);
    port_input(port, &(struct frame){ .type = type, .payload = payload });
    while (port_step(port))
        cap_run();
    cap_run();
    struct buf out = { 0 };
    if (port_flush(port, &out)) {
        port_free(port);
        port = NULL;
    }
    uint16_t code;
    for (struct frame frame; frame_take(&out, SIZE_MAX, &frame) == FRAME_OK;) {
        if (frame.type == FRAME_CLOSE && span_take_u16(&frame.payload, &code))
            buf_printf(&said, "close %d", code);
        else if (frame.type != FRAME_CREDIT)
            buf_printf(&said, "%.*s%s", SPAN_ARGS(frame.payload),
                       frame.type == FRAME_PART ? "" : "\n");
    }
    buf_free(&out);
    return buf_cstring(&said);
}

static const char *say(const char *message)
{
    return feed(FRAME_MESSAGE, span_of(message));
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in \"%s\"", part, text);
}

static int with_port(void **state)
{
    open_port(false);
    return 0;
}

static int without_port(void **state)
{
    close_port();
    return 0;
}

static void a_message_may_be_split_anywhere_and_spaced(void **state)
{
    struct span message =
        SPAN("[ \"push\" ,\n[\"pipeline\",0,[ \"echo\" ],[ \"é\", { \"a\" :\n1 } ]] ]");
    for (size_t at = 0; at <= message.len; at++) {
        open_port(false);
        feed(FRAME_PART, (struct span){ message.data, at });
        feed(FRAME_MESSAGE, (struct span){ message.data + at, message.len - at });
        assert_string_equal(say("[\"pull\",1]"), "[\"resolve\",1,[[\"é\",{\"a\":1}]]]\n");
        close_port();
    }
}

static void what_breaks_the_protocol_ends_the_session(void **state)
{
    static const char *const cases[][2] = {
        { "", "bad RPC message" },
        { "[\"push\",1] x", "bad RPC message" },
        { "[\"pull\",0]", "bad RPC message" },
        { "[\"pull\",7]", "bad RPC message" },
        { "[\"release\",0,2]", "bad RPC message" },
        { "[\"push\",\x01]", "malformed" },
        { "[\"push\",[\"headers\",[\x01]]]", "malformed" },
        { "[\"push\",\"\x01\"]", "malformed" },
        { "[\"push\",01]", "malformed" },
        { "[\"push\",\"\\x\"]", "malformed" },
        { "[\"push\",[\"export\",1]]", "malformed" },
        { "[\"push\",[[[\"promise\",-1],[\"promise\",-1]]]]", "malformed" },
        { "[\"push\",[\"date\"]]", "malformed" },
        { "[\"push\",[\"set\",1]]", "unknown special value: set" },
        { "[\"push\",[\"pipeline\",5]]", "no such entry" },
        { "[\"pipe\"]", "Streams cannot" },
        { "[\"push\",[\"writable\",-1]]", "Streams cannot" },
        { "[\"push\",[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]", "depth limit of 8" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_port(false);
        assert_has(say(cases[i][0]), cases[i][1]);
        assert_has(said.data, "close 1008");
        close_port();
    }
}

static void a_long_message_is_refused_before_its_end(void **state)
{
    static const char filler[4001];
    assert_has(feed(FRAME_PART, (struct span){ filler, sizeof filler }), "size limit of 4000");
    assert_has(said.data, "close 1009");
}

static void calls_in_flight_are_capped(void **state)
{
    for (int i = 0; i < 4; i++)
        say("[\"push\",[\"pipeline\",0,[\"hang\"],[]]]");
    assert_string_equal(say("[\"pull\",3]"), "");
    assert_has(say("[\"pull\",4]"), "limit of 3 calls in flight");
    cap_fulfill(hanging->slots[0].cap, payload_from_text(SPAN("1")));
    cap_run();
    say("[\"push\",[\"pipeline\",0,[\"echo\"],[]]]");
    assert_has(say("[\"pull\",5]"), "resolve");
}

static void exports_are_capped(void **state)
{
    for (int i = 0; i < 20; i++)
        assert_string_equal(say("[\"push\",1]"), "");
    assert_has(say("[\"push\",1]"), "limit of 20 exports");
}

static void values_cannot_be_doubled_without_end(void **state)
{
    say("[\"push\",\"0123456789\"]");
    for (int id = 1; id < 15; id++) {
        char *message = xasprintf("[\"push\",[[[\"pipeline\",%d],[\"pipeline\",%d]]]]", id, id);
        say(message);
        free(message);
    }
    assert_has(say("[\"pull\",15]"), "size limit of 4000");
}

static void held_values_are_capped(void **state)
{
    char *message = xasprintf("[\"push\",\"%03900d\"]", 0);
    for (int i = 0; i < 9; i++)
        assert_string_equal(say(message), "");
    assert_has(say(message), "40000 bytes of unreleased values");
    free(message);
}

static void the_work_of_a_map_is_capped(void **state)
{
    char *message = xasprintf("[\"push\",[[1,2,3,4,5,6,7,8,9,\"%03000d\"]]]", 0);
    say(message);
    free(message);
    say("[\"push\",[\"remap\",1,[],[[\"import\",1]],[[\"pipeline\",-1,[0]],[\"pipeline\",-1,[1]]]]"
        "]");
    assert_has(say("[\"pull\",2]"), "limit of 30000 bytes a message");
}

static void a_promise_of_itself_is_freed(void **state)
{
    say("[\"push\",[\"promise\",-1]]");
    say("[\"resolve\",-1,[[[\"import\",1],[\"pipeline\",0,[\"make\"],[]]]]]");
    assert_string_equal(say("[\"pull\",1]"), "");
    assert_int_equal(objects, 2);
}

static void a_call_that_nobody_will_answer_is_freed(void **state)
{
    say("[\"push\",[\"pipeline\",0,[\"hang\"],[]]]");
    say("[\"push\",[\"pipeline\",1,[\"later\"],[]]]");
    say("[\"pull\",2]");
    payload_truncate(hanging, 0);
    assert_has(say("[\"release\",1,1]"), "[\"reject\",2,");
}

static void output_waits_for_credit(void **state)
{
    char *push = xasprintf("[\"push\",\"%03000d\"]", 0);
    size_t sent = 0;
    for (int id = 1; !port_backlog(port); id++) {
        char *pull = xasprintf("[\"pull\",%d]", id), *release = xasprintf("[\"release\",%d,1]", id);
        say(push);
        sent += strlen(say(pull));
        say(release);
        free(pull);
        free(release);
    }
    free(push);
    assert_in_range(sent, CHANNEL_WINDOW - 4000, CHANNEL_WINDOW + 4000);
    assert_has(feed(FRAME_CREDIT, SPAN("\0\1\0\0")), "resolve");
    assert_has(feed(FRAME_CREDIT, SPAN("\1\0\0\0")), "credit that it did not owe");
}

static void a_batch_is_one_message_each_way(void **state)
{
    open_port(true);
    assert_string_equal(
        say("[\"push\",1]\n[\"push\",[\"pipeline\",1]]\n[\"pull\",1]\n[\"pull\",2]"),
        "[\"resolve\",1,1]\n[\"resolve\",2,1]\nclose 1000");
    close_port();
    open_port(true);
    assert_has(say("[\"push\",[\"promise\",-1]]\n[\"pull\",1]"), "unsettled.\"]]\nclose 1000");
    close_port();
    open_port(true);
    assert_string_equal(say(""), "\nclose 1000");
    close_port();
}

static void strings_survive_escaping(void **state)
{
    struct span text = SPAN("a\0\"\\\n\x1f/é😀\xed\xa0\x80"), in, raw;
    struct buf out = { 0 }, scratch = { 0 };
    wire_put_string(&out, text);
    assert_string_equal(buf_cstring(&out), "\"a\\u0000\\\"\\\\\\n\\u001f/é😀\\ud800\"");
    in = buf_span(&out);
    assert_true(wire_take_string(&in, &raw));
    assert_true(span_equal(wire_unescape(raw, &scratch), text));
    assert_true(span_is(wire_unescape(SPAN("\\ud83d\\uDE00"), &scratch), "😀"));
    buf_free(&out);
    buf_free(&scratch);
}

static uint32_t random_state = 2026;

static size_t pick(size_t count)
{
    random_state = random_state * 1664525 + 1013904223;
    return (size_t)((uint64_t)random_state * count >> 32);
}

/* In a template, E is any expression, I one of our ids, and J one of the peer's. */
static void put_random(struct buf *out, const char *template, int depth)
{
    static const char *const expressions[] = {
        "1",
        "[\"export\",J]",
        "[\"promise\",J]",
        "[\"import\",I]",
        "[\"pipeline\",I,[0]]",
        "[\"pipeline\",I,[\"make\"],[]]",
        "[\"pipeline\",I,[\"hang\"],[]]",
        "[\"pipeline\",I,[\"echo\"],[E,E]]",
        "[\"pipeline\",I,[0,\"a\"],[E]]",
        "[[E,E]]",
        "{\"a\":E}",
        "[\"error\",\"e\",\"m\",null,{\"a\":E}]",
        "[\"remap\",I,[],[[\"import\",I]],[E,[\"import\",1]]]",
    };
    for (; *template; template ++) {
        if (*template == 'E')
            put_random(out, expressions[pick(depth > 2 ? 7 : COUNT_OF(expressions))], depth + 1);
        else if (*template == 'I' || *template == 'J')
            buf_put_decimal(out, *template == 'I' ? (int)(pick(4) * pick(2)) : -1 - (int)pick(40));
        else
            buf_put_char(out, *template);
    }
}

static void random_sessions_leave_nothing_behind(void **state)
{
    static const char *const messages[] = {
        "[\"push\",E]",      "[\"push\",E]",      "[\"stream\",E]",   "[\"pull\",2]",
        "[\"resolve\",J,E]", "[\"resolve\",1,E]", "[\"reject\",J,E]", "[\"release\",I,1]",
    };
    size_t answers = 0;
    for (int session = 0; session < 3000; session++) {
        open_port(false);
        for (int i = 0; i < 3; i++)
            say("[\"push\",[[{\"a\":[\"pipeline\",0,[\"make\"],[]]}]]]");
        for (int i = 0; port && i < 30; i++) {
            struct buf message = { 0 };
            put_random(&message, messages[pick(COUNT_OF(messages))], 0);
            if (message.len && !pick(30))
                message.data[pick(message.len)] = (char)pick(256);
            answers += strstr(feed(FRAME_MESSAGE, buf_span(&message)), "resolve") != NULL;
            buf_free(&message);
        }
        close_port();
    }
    assert_true(answers > 1000);
}

#define WITH_PORT(test) cmocka_unit_test_setup_teardown(test, with_port, without_port)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_may_be_split_anywhere_and_spaced),
        cmocka_unit_test(what_breaks_the_protocol_ends_the_session),
        WITH_PORT(a_long_message_is_refused_before_its_end),
        WITH_PORT(calls_in_flight_are_capped),
        WITH_PORT(exports_are_capped),
        WITH_PORT(values_cannot_be_doubled_without_end),
        WITH_PORT(held_values_are_capped),
        WITH_PORT(the_work_of_a_map_is_capped),
        WITH_PORT(a_promise_of_itself_is_freed),
        WITH_PORT(a_call_that_nobody_will_answer_is_freed),
        WITH_PORT(output_waits_for_credit),
        cmocka_unit_test(a_batch_is_one_message_each_way),
        cmocka_unit_test(strings_survive_escaping),
        cmocka_unit_test(random_sessions_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
