#include "cosd/routes/json_answer.h"

#include "cosd/channels/body_end.h"
#include "rpc/json.h"
#include "store/redis/query.h"

void answer_json(struct request *request, unsigned status, json_t *value)
{
    char *body = record_text(value);
    json_decref(value);
    request->status = status;
    request_set(request, "header:content-type", SPAN("application/json"));
    request_join(request, body_end_new(span_of(body), body), SIZE_MAX);
}

void answer_value(void *request, const struct fault *fault, json_t *value)
{
    if (fault)
        request_fail(request, fault);
    else
        answer_json(request, 200, value_plain(value));
}
