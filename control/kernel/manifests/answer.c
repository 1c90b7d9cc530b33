#include "kernel/manifests/answer.h"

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

static enum answer judge(enum call_kind kind, const json_t *call, struct span text)
{
    json_t *message = parse(text);
    bool graphql = kind == CALL_GRAPHQL;
    bool ours = graphql || json_equal(json_object_get(message, "id"), json_object_get(call, "id"));
    bool failed = graphql ? json_array_size(json_object_get(message, "errors")) > 0
                          : json_is_object(json_object_get(message, "error"));
    bool answered = graphql ? json_is_object(json_object_get(message, "data"))
                            : json_object_get(message, "result") != NULL;
    json_decref(message);
    return ours && failed ? ANSWER_ERROR : ours && answered ? ANSWER_RESULT : ANSWER_MISSING;
}

static enum answer judge_events(enum call_kind kind, const json_t *call, struct span stream)
{
    enum answer answer = ANSWER_MISSING;
    struct buf data = { 0 };
    while (answer == ANSWER_MISSING && (stream.len || data.len)) {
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
