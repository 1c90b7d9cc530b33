#include "mcp/protocol.h"

#include <stdlib.h>

#include "mcp/instructions.h"
#include "mcp/message.h"
#include "mcp/tools.h"
#include "op/aside.h"
#include "rpc/json.h"

enum { CACHE_MS = 60 * 1000, EXCHANGES_PER_USER = 64 };

/* One POST. The messages of a batch are answered one after another. */
struct exchange {
    OP_HEADER;
    struct list link;
    struct mcp_post post; /* with copies of the headers, and the body until it is parsed */
    json_t *messages, *responses, *error;
    size_t next;
    bool batch;
    enum era era;
    unsigned status;
};

static struct list exchanges = LIST_OF(exchanges);

static void exchange_continue(struct exchange *exchange);

static json_t *server_info(const struct exchange *exchange)
{
    return json_pack("{ssss}", "name", "ngx_cos", "version", exchange->post.server_version);
}

/* Takes `value`, which is the response's `member`. */
static json_t *response_new(json_t *id, const char *member, json_t *value)
{
    return json_pack("{sssO?so}", "jsonrpc", "2.0", "id", id, member, value);
}

static void respond(struct exchange *exchange, unsigned status, const char *member, json_t *value)
{
    json_t *id = message_id(json_array_get(exchange->messages, exchange->next++));
    json_array_append_new(exchange->responses, response_new(id, member, value));
    exchange->status = exchange->batch ? 200 : status;
    exchange_continue(exchange);
}

static void succeed(struct exchange *exchange, json_t *result)
{
    if (exchange->era == ERA_MODERN)
        json_object_update_new(result, json_pack("{sss{so}}", "resultType", "complete", "_meta",
                                                 "io.modelcontextprotocol/serverInfo",
                                                 server_info(exchange)));
    respond(exchange, 200, "result", result);
}

static void succeed_cacheable(struct exchange *exchange, json_t *result)
{
    if (exchange->era == ERA_MODERN)
        json_object_update_new(result,
                               json_pack("{siss}", "ttlMs", CACHE_MS, "cacheScope", "private"));
    succeed(exchange, result);
}

static json_t *current_param(const struct exchange *exchange, const char *name)
{
    const json_t *message = json_array_get(exchange->messages, exchange->next);
    return json_object_get(json_object_get(message, "params"), name);
}

static void introduce_got_instructions(void *arg, const struct fault *fault,
                                       struct errand_report *report)
{
    struct exchange *exchange = arg;
    struct span text = report->text;
    if (report->failed) {
        respond(exchange, 200, "error", jsonrpc_error(JSONRPC_INTERNAL, "%.*s", SPAN_ARGS(text)));
        return;
    }
    json_t *result =
        json_pack("{s{s{}}so}", "capabilities", "tools", "instructions", value_text(text));
    if (exchange->era == ERA_MODERN) {
        json_object_set_new(result, "supportedVersions", revisions_supported());
    } else {
        struct span asked = value_span(current_param(exchange, "protocolVersion"));
        json_object_set_new(result, "protocolVersion", json_string(revision_for_handshake(asked)));
        json_object_set_new(result, "serverInfo", server_info(exchange));
    }
    succeed_cacheable(exchange, result);
}

static void introduce(struct exchange *exchange)
{
    instructions_give(errand_new(exchange->post.who, NULL, introduce_got_instructions, exchange));
}

static void ping(struct exchange *exchange)
{
    succeed(exchange, json_object());
}

static void list_tools(struct exchange *exchange)
{
    succeed_cacheable(exchange, json_pack("{sO}", "tools", tools_list()));
}

static void call_finished(void *exchange, const struct fault *fault, struct errand_report *report)
{
    succeed(exchange, json_pack("{s[{ssso}]sb}", "content", "type", "text", "text",
                                value_text(report->text), "isError", report->failed));
}

static void call_tool(struct exchange *exchange)
{
    struct span name = value_span(current_param(exchange, "name"));
    if (!tools_call(exchange->post.who, name, current_param(exchange, "arguments"), call_finished,
                    exchange))
        respond(exchange, 200, "error",
                jsonrpc_error(JSONRPC_INVALID_PARAMS, "There is no tool \"%.*s\". See tools/list.",
                              SPAN_ARGS(name)));
}

static const struct {
    const char *name;
    unsigned eras;
    void (*run)(struct exchange *exchange);
} methods[] = {
    { "initialize", ERA_LEGACY, introduce },
    { "ping", ERA_LEGACY, ping },
    { "server/discover", ERA_MODERN, introduce },
    { "tools/list", ERA_LEGACY | ERA_MODERN, list_tools },
    { "tools/call", ERA_LEGACY | ERA_MODERN, call_tool },
};

static void dispatch(struct exchange *exchange, struct span name)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (span_is(name, methods[i].name) && (methods[i].eras & exchange->era)) {
            methods[i].run(exchange);
            return;
        }
    }
    /* To a legacy client, a 404 would say that its session has ended. */
    respond(exchange, exchange->era == ERA_MODERN ? 404 : 200, "error",
            jsonrpc_error(JSONRPC_NO_METHOD, "There is no method \"%.*s\".", SPAN_ARGS(name)));
}

static void answer(struct exchange *exchange, unsigned status, json_t *body)
{
    mcp_op_finish(exchange, NULL, POOL_NEW(exchange->pool, struct mcp_answer, status, body));
}

static void exchange_finish(struct exchange *exchange)
{
    json_t *first = json_array_get(exchange->responses, 0);
    list_remove(&exchange->link);
    answer(exchange, exchange->status, first && exchange->batch ? exchange->responses : first);
}

static void exchange_continue(struct exchange *exchange)
{
    for (json_t *message; (message = json_array_get(exchange->messages, exchange->next));
         exchange->next++) {
        json_t *error = message_check(message, &exchange->post, &exchange->era);
        if (error) {
            respond(exchange, 400, "error", error);
            return;
        }
        if (message_id(message)) {
            dispatch(exchange, value_span(json_object_get(message, "method")));
            return;
        }
    }
    exchange_finish(exchange);
}

static size_t exchanges_of(const struct principal *who)
{
    size_t count = 0;
    for (struct list *link = exchanges.next; link != &exchanges; link = link->next)
        count += strcmp(CONTAINER_OF(link, struct exchange, link)->post.who->user, who->user) == 0;
    return count;
}

static struct span header_copy(struct pool *pool, struct span header)
{
    return (struct span){ header.data ? pool_span(pool, header) : NULL, header.len };
}

static void refuse(struct exchange *exchange, unsigned status, json_t *error)
{
    answer(exchange, status, pool_take(exchange->pool, response_new(NULL, "error", error)));
}

static void exchange_parse(void *arg)
{
    struct exchange *exchange = arg;
    exchange->messages = messages_parse(&exchange->post, &exchange->batch, &exchange->error);
    free((char *)exchange->post.body.data);
    exchange->post.body = (struct span){ 0 };
}

static void exchange_parsed(void *arg)
{
    struct exchange *exchange = arg;
    if (pool_take(exchange->pool, exchange->messages)) {
        exchange_continue(exchange);
        return;
    }
    list_remove(&exchange->link);
    refuse(exchange, 400, exchange->error);
}

void mcp_serve(const struct mcp_post *post, mcp_cb *done, void *arg)
{
    struct exchange *exchange = mcp_op_new(sizeof *exchange, done, arg);
    struct pool *pool = exchange->pool;
    if (exchanges_of(post->who) >= EXCHANGES_PER_USER) {
        refuse(exchange, 429,
               jsonrpc_error(JSONRPC_INTERNAL,
                             "A user's agents are limited to %d requests at a time. Try again.",
                             EXCHANGES_PER_USER));
        return;
    }
    exchange->post = (struct mcp_post){ .who = principal_keep(pool, post->who),
                                        .server_version = post->server_version,
                                        .version = header_copy(pool, post->version),
                                        .method = header_copy(pool, post->method),
                                        .name = header_copy(pool, post->name),
                                        .body = { span_dup(post->body), post->body.len } };
    exchange->responses = pool_take(pool, json_array());
    exchange->status = 202;
    list_append(&exchanges, &exchange->link);
    aside_run(post->body.len, exchange_parse, exchange_parsed, exchange);
}
