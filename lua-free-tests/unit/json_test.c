/* Payloads as jansson values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "rpc/json.h"

static const char *problem;

static json_t *parse(const char *text, size_t max_values)
{
    struct payload *payload = payload_from_text(span_of(text));
    json_t *value = value_from_payload(payload, max_values, &problem);
    payload_unref(payload);
    return value;
}

static void assert_becomes(const char *text, const char *on_the_wire, const char *plain)
{
    json_t *value = parse(text, 100);
    assert_non_null(value);
    struct payload *payload = value_to_payload(value);
    assert_string_equal(buf_cstring(&payload->text), on_the_wire ? on_the_wire : text);
    json_t *printable = value_plain(value);
    char *printed = json_dumps(printable, JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(printed, plain);
    free(printed);
    json_decref(printable);
    payload_unref(payload);
    json_decref(value);
}

static void values_go_there_and_back(void **state)
{
    assert_becomes("[[1,-2.5,true,null,[[]],{}]]", NULL, "[1,-2.5,true,null,[],{}]");
    assert_becomes("\"a\\u0000b\"", NULL, "\"a\\u0000b\"");
    assert_becomes("[\"date\",-1]", NULL, "\"1969-12-31T23:59:59.999Z\"");
    assert_becomes("[\"bytes\",\"AP8\"]", NULL, "\"AP8=\"");
    assert_becomes("[\"bigint\",\"12\"]", NULL, "\"12\"");
    assert_becomes("[\"error\",\"TypeError\",\"no\"]", NULL,
                   "{\"name\":\"TypeError\",\"message\":\"no\"}");
    assert_becomes("{\"a\":[\"undefined\"],\"b\":[[[\"undefined\"]]]}", "{\"b\":[[null]]}",
                   "{\"b\":[null]}");
}

static void a_special_value_cannot_be_forged(void **state)
{
    json_t *value = parse("{\"\xff\":[[\"bytes\",\"x\"]],\"\\u00ff\":[[\"bytes\",\"x\"]]}", 100);
    struct span bytes;
    assert_true(!value || value_is_record(value));
    assert_false(value_get_bytes(value, &bytes));
    json_decref(value);
}

static void bad_values_are_refused(void **state)
{
    static const char *const texts[] = { "",
                                         "[]",
                                         "[1]",
                                         "[[1]",
                                         "[[1,]]",
                                         "{\"a\"}",
                                         "{\"a\\u0000\":1}",
                                         "1e999",
                                         "[\"bytes\",\"!\"]",
                                         "[\"bytes\",1]" };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_null(parse(texts[i], 100));
    assert_null(parse("[[1,2,3]]", 3));
    assert_string_equal(problem, "too many values");
}

static void errors_carry_a_code(void **state)
{
    struct payload *error = value_error("limit", SPAN("Too \"big\""));
    assert_string_equal(buf_cstring(&error->text),
                        "[\"error\",\"Error\",\"Too \\\"big\\\"\",null,{\"code\":\"limit\"}]");
    char *code = value_error_code(error);
    assert_string_equal(code, "limit");
    free(code);
    payload_unref(error);
    error = payload_error("Error", "plain");
    assert_null(value_error_code(error));
    payload_unref(error);
}

static void plain_json_is_read_and_written_as_jansson_does(void **state)
{
    const char *good =
        "{\"a\":[[1,-2.5],[],[\"date\",1]],\"\":\"\xc3\xa9\\n\\u0000\",\"b\":{\"c\":null}}";
    json_t *value = value_parse(span_of(good)), *theirs = json_loads(good, JSON_ALLOW_NUL, NULL);
    assert_true(json_equal(value, theirs));
    struct buf text = { 0 };
    value_print(&text, value);
    assert_string_equal(buf_cstring(&text), good);
    buf_free(&text);
    json_decref(value);
    json_decref(theirs);

    const char *bad[] = { "", "{", "{}{}", "[1,]", "[\x01]", "[\"\xff\"]", "[\"\\ud800\"]" };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(value_parse(span_of(bad[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_go_there_and_back),
        cmocka_unit_test(a_special_value_cannot_be_forged),
        cmocka_unit_test(bad_values_are_refused),
        cmocka_unit_test(plain_json_is_read_and_written_as_jansson_does),
        cmocka_unit_test(errors_carry_a_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
