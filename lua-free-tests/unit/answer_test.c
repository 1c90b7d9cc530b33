/* Whether a call worked, by the body of its reply. JSON is written here with single quotes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/manifests/answer.h"
#include "rpc/json.h"

#define JSON "application/json"
#define EVENTS "Text/Event-Stream; charset=utf-8"

static json_t *message_of(const char *type, const char *text, size_t len)
{
    char body[200];
    for (size_t i = 0; i < len; i++)
        body[i] = text[i] == '\'' ? '"' : text[i];
    return json_pack("{s{ss}so}", "headers", "content-type", type, "body",
                     value_bytes((struct span){ body, len }));
}

static enum answer read_part(enum call_kind kind, const char *type, const char *text, size_t len)
{
    json_t *request = message_of(JSON, "{'id':7}", 8), *reply = message_of(type, text, len);
    enum answer answer = answer_read(kind, request, reply);
    json_decref(request);
    json_decref(reply);
    return answer;
}

static void a_reply_has_a_result_an_error_or_neither(void **state)
{
    static const struct {
        enum call_kind kind;
        enum answer answer;
        const char *type, *text;
    } cases[] = {
        { CALL_NONE, ANSWER_RESULT, JSON, "{'errors':[{}]}" },
        { CALL_GRAPHQL, ANSWER_RESULT, JSON, "{'data':{'a':'\\u0000'},'errors':[]}" },
        { CALL_GRAPHQL, ANSWER_REFUSED, JSON, "{'errors':[{'message':'No such field'}]}" },
        { CALL_GRAPHQL, ANSWER_REFUSED, JSON,
          "{'data':{'a':null},'errors':[{'type':'NOT_FOUND'}]}" },
        { CALL_GRAPHQL, ANSWER_REFUSED, JSON,
          "{'data':null,'errors':[{'message':'Bad "
          "timeout','extensions':{'code':'INPUT_ERROR'}}]}" },
        { CALL_GRAPHQL, ANSWER_BROKEN, JSON,
          "{'errors':[{'type':'FORBIDDEN'},{'extensions':{'code':'INTERNAL_ERROR'}}]}" },
        { CALL_GRAPHQL, ANSWER_BROKEN, JSON, "{'errors':[{'message':'The query timed out'}]}" },
        { CALL_GRAPHQL, ANSWER_BROKEN, JSON, "{'data':{'a':{}},'errors':[{'type':'FORBIDDEN'}]}" },
        { CALL_GRAPHQL, ANSWER_BROKEN, JSON,
          "{'data':null,'errors':[{'type':'FORBIDDEN','path':['a','b']}]}" },
        { CALL_GRAPHQL, ANSWER_SILENT, JSON, "{'errors':[{'extensions':{'code':'E17'}}]}" },
        { CALL_GRAPHQL, ANSWER_SILENT, JSON, "{'data':{},'errors':[{}]}" },
        { CALL_GRAPHQL, ANSWER_SILENT, JSON, "{'data':null}" },
        { CALL_GRAPHQL, ANSWER_SILENT, "text/html", "<p>" },
        { CALL_JSONRPC, ANSWER_RESULT, JSON, "{'id':7,'result':{'isError':true},'error':null}" },
        { CALL_JSONRPC, ANSWER_REFUSED, JSON, "{'id':7,'error':{'code':-32602}}" },
        { CALL_JSONRPC, ANSWER_BROKEN, JSON, "{'id':7,'error':{'code':-32603}}" },
        { CALL_JSONRPC, ANSWER_SILENT, JSON, "{'id':7,'error':{'code':-32001}}" },
        { CALL_JSONRPC, ANSWER_SILENT, JSON, "{'id':8,'error':{}}" },
        { CALL_JSONRPC, ANSWER_SILENT, JSON, "" },
        { CALL_JSONRPC, ANSWER_REFUSED, EVENTS,
          "data:\n\ndata:{'id':7,\r\ndata: 'error':{'code':-32601}}\r\n\r\n" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (read_part(cases[i].kind, cases[i].type, cases[i].text, strlen(cases[i].text)) !=
            cases[i].answer)
            fail_msg("%s was misjudged", cases[i].text);
}

static void a_stream_that_is_cut_has_no_answer(void **state)
{
    static const char stream[] = ": hi\n\ndata: {'id':8,'error':{}}\n\n"
                                 "event: message\ndata: {'id':7,'result':{}}\n\n";
    for (size_t len = 0; len <= strlen(stream); len++)
        assert_int_equal(read_part(CALL_JSONRPC, EVENTS, stream, len),
                         len < strlen(stream) - 2 ? ANSWER_SILENT : ANSWER_RESULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_has_a_result_an_error_or_neither),
        cmocka_unit_test(a_stream_that_is_cut_has_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
