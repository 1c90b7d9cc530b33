#include "mcp/protocol.h"

#include <stdlib.h>

#include "mcp/instructions.h"
#include "mcp/message.h"
#include "mcp/tools.h"
#include "rpc/json.h"

enum { CACHE_MS = 60 * 1000, EXCHANGES_PER_USER = 64 };

/* One POST. The messages of a batch are answered one after another. */
struct exchange {
    struct list link;
    struct mcp_post post; /* with copies of the headers, and no body */
    json_t *messages, *responses;
    size_t next;
    bool batch;
    enum era era;
    unsigned status;
    mcp_cb *done;
    void *arg;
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

static void introduce_got_instructions(void *arg, bool failed, struct span text)
{
    struct exchange *exchange = arg;
    if (failed) {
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

static void call_finished(void *exchange, bool failed, struct span text)
{
    succeed(exchange, json_pack("{s[{ssso}]sb}", "content", "type", "text", "text",
                                value_text(text), "isError", failed));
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

static void exchange_finish(struct exchange *exchange)
{
    json_t *first = json_array_get(exchange->responses, 0);
    list_remove(&exchange->link);
    exchange->done(exchange->arg, exchange->status,
                   first && exchange->batch ? exchange->responses : first);
    principal_unref(exchange->post.who);
    free((char *)exchange->post.version.data);
    free((char *)exchange->post.method.data);
    free((char *)exchange->post.name.data);
    json_decref(exchange->messages);
    json_decref(exchange->responses);
    free(exchange);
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

static struct span header_copy(struct span header)
{
    return (struct span){ header.data ? span_dup(header) : NULL, header.len };
}

static void refuse(unsigned status, json_t *error, mcp_cb *done, void *arg)
{
    json_t *response = response_new(NULL, "error", error);
    done(arg, status, response);
    json_decref(response);
}

void mcp_serve(const struct mcp_post *post, mcp_cb *done, void *arg)
{
    if (exchanges_of(post->who) >= EXCHANGES_PER_USER) {
        refuse(429,
               jsonrpc_error(JSONRPC_INTERNAL,
                             "A user's agents are limited to %d requests at a time. Try again.",
                             EXCHANGES_PER_USER),
               done, arg);
        return;
    }
    bool batch;
    json_t *error, *messages = messages_parse(post, &batch, &error);
    if (!messages) {
        refuse(400, error, done, arg);
        return;
    }
    struct exchange *exchange = xmalloc(sizeof *exchange);
    *exchange = (struct exchange){ .post = { .who = principal_ref(post->who),
                                             .server_version = post->server_version,
                                             .version = header_copy(post->version),
                                             .method = header_copy(post->method),
                                             .name = header_copy(post->name) },
                                   .messages = messages,
                                   .responses = json_array(),
                                   .batch = batch,
                                   .status = 202,
                                   .done = done,
                                   .arg = arg };
    list_append(&exchanges, &exchange->link);
    exchange_continue(exchange);
}
