#include "kernel/manifests/answer.h"

#include <string.h>
#include <strings.h>

#include "kernel/core/text.h"
#include "rpc/json.h"
#include "store/redis/query.h"

#define EVENT_STREAM "text/event-stream"

static struct span body_of(const json_t *message)
{
    struct span body = SPAN("");
    value_get_bytes(json_object_get(message, "body"), &body);
    return body;
}

static json_t *parse(struct span text)
{
    return text.len
               ? json_loadb(text.data, text.len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL)
               : NULL;
}

static bool mentions(const char *text, const char *const *words)
{
    while (*words && !strcasestr(text, *words))
        words++;
    return *words != NULL;
}

/* GraphQL has no standard codes. These are parts of the usual ones, and of the usual messages. */
static const char *const refusals[] = { "input",     "invalid",   "validation",  "parse",
                                        "bad_",      "forbidden", "authenticat", "authoriz",
                                        "not_found", "ratelimit", "rate_limit",  "unprocessable",
                                        NULL };
static const char *const breakdowns[] = { "internal", "timeout",     "timed out",  "time out",
                                          "deadline", "unavailable", "went wrong", NULL };

/* A reply has `data`, if only null, once the call has begun to run. */
static enum answer judge_error(const json_t *error, bool begun)
{
    const char *code = record_string(json_object_get(error, "extensions"), "code");
    code = *code ? code : record_string(error, "type");
    if (mentions(code, breakdowns))
        return ANSWER_BROKEN;
    if (mentions(code, refusals))
        return ANSWER_REFUSED;
    if (mentions(record_string(error, "message"), breakdowns))
        return ANSWER_BROKEN;
    return begun || *code ? ANSWER_SILENT : ANSWER_REFUSED;
}

static enum answer judge_graphql(const json_t *message)
{
    json_t *data = json_object_get(message, "data"), *errors = json_object_get(message, "errors");
    if (!json_array_size(errors))
        return json_is_object(data) ? ANSWER_RESULT : ANSWER_SILENT;
    const char *name;
    json_t *each;
    json_object_foreach (data, name, each)
        if (!json_is_null(each))
            return ANSWER_BROKEN;
    enum answer answer = ANSWER_REFUSED;
    for (size_t i = 0; answer != ANSWER_BROKEN && i < json_array_size(errors); i++) {
        const json_t *error = json_array_get(errors, i);
        /* An error inside a mutation's result came after the mutation. */
        bool late = json_array_size(json_object_get(error, "path")) > 1;
        enum answer its = late ? ANSWER_BROKEN : judge_error(error, data != NULL);
        answer = its == ANSWER_REFUSED ? answer : its;
    }
    return answer;
}

/* Only the protocol's own codes have a meaning that every server shares. */
static enum answer judge_jsonrpc(const json_t *message)
{
    enum { PARSE = -32700, INTERNAL = -32603, BAD_PARAMS = -32602, BAD_REQUEST = -32600 };
    const json_t *error = json_object_get(message, "error");
    double code = json_number_value(json_object_get(error, "code"));
    if (!json_is_object(error))
        return json_object_get(message, "result") ? ANSWER_RESULT : ANSWER_SILENT;
    if (code == PARSE || (code >= BAD_PARAMS && code <= BAD_REQUEST))
        return ANSWER_REFUSED;
    return code == INTERNAL ? ANSWER_BROKEN : ANSWER_SILENT;
}

static enum answer judge(enum call_kind kind, const json_t *call, struct span text)
{
    json_t *message = parse(text);
    enum answer answer = ANSWER_SILENT;
    if (kind == CALL_GRAPHQL)
        answer = judge_graphql(message);
    else if (json_equal(json_object_get(message, "id"), json_object_get(call, "id")))
        answer = judge_jsonrpc(message);
    json_decref(message);
    return answer;
}

static enum answer judge_events(enum call_kind kind, const json_t *call, struct span stream)
{
    enum answer answer = ANSWER_SILENT;
    struct buf data = { 0 };
    while (answer == ANSWER_SILENT && (stream.len || data.len)) {
        struct span line = SPAN("");
        text_take_part(&stream, '\n', &line);
        if (span_take_prefix(&line, "data:")) {
            buf_put_span(&data, line);
        } else if (!line.len) {
            answer = judge(kind, call, buf_span(&data));
            data.len = 0;
        }
    }
    buf_free(&data);
    return answer;
}

enum answer answer_read(enum call_kind kind, const json_t *request, const json_t *reply)
{
    json_t *call = kind == CALL_NONE ? NULL : parse(body_of(request));
    const char *type = record_string(json_object_get(reply, "headers"), "content-type");
    enum answer answer = ANSWER_RESULT;
    /* A JSON-RPC call with no id gets no answer. */
    if (kind == CALL_GRAPHQL || json_object_get(call, "id"))
        answer = strncasecmp(type, EVENT_STREAM, strlen(EVENT_STREAM)) == 0
                     ? judge_events(kind, call, body_of(reply))
                     : judge(kind, call, body_of(reply));
    json_decref(call);
    return answer;
}
