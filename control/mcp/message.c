#include "mcp/message.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/utf8.h"
#include "rpc/json.h"

#define META_VERSION "io.modelcontextprotocol/protocolVersion"
#define META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"

/* A request that states no version is of this one, which alone has batches. */
#define REVISION_OLDEST "2025-03-26"
#define REVISION_LAST_LEGACY "2025-11-25"

enum { VALUES_MAX = 10000, BATCH_MAX = 16, ERROR_TEXT_MAX = 1024 };

static const struct {
    const char *name;
    enum era era;
} revisions[] = {
    { "2026-07-28", ERA_MODERN },
    { REVISION_LAST_LEGACY, ERA_LEGACY },
    { "2025-06-18", ERA_LEGACY },
    { REVISION_OLDEST, ERA_LEGACY },
};

json_t *jsonrpc_error(enum jsonrpc_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    json_t *error = json_pack("{siso}", "code", code, "message",
                              value_text(utf8_prefix(span_of(text), ERROR_TEXT_MAX)));
    free(text);
    return error;
}

json_t *revisions_supported(void)
{
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(revisions); i++)
        json_array_append_new(names, json_string(revisions[i].name));
    return names;
}

static size_t revision_index(struct span name)
{
    size_t i = 0;
    while (i < COUNT_OF(revisions) && !span_is(name, revisions[i].name))
        i++;
    return i;
}

const char *revision_for_handshake(struct span asked)
{
    size_t i = revision_index(asked);
    return i < COUNT_OF(revisions) && revisions[i].era == ERA_LEGACY ? revisions[i].name
                                                                     : REVISION_LAST_LEGACY;
}

/* A tree costs far more than its text, so its size is bounded before it is built. */
static size_t count_values(struct span text)
{
    size_t count = 1;
    bool quoted = false;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.data[i];
        if (byte == '"')
            quoted = !quoted;
        else if (quoted)
            i += byte == '\\';
        else
            count += byte == ',' || byte == '[' || byte == '{';
    }
    return count;
}

json_t *messages_parse(const struct mcp_post *post, bool *batch, json_t **error)
{
    if (count_values(post->body) > VALUES_MAX) {
        *error = jsonrpc_error(JSONRPC_INVALID_REQUEST, "A request is limited to %d JSON values.",
                               VALUES_MAX);
        return NULL;
    }
    json_error_t problem;
    json_t *body = json_loadb(post->body.data, post->body.len,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &problem);
    if (!body) {
        *error = jsonrpc_error(JSONRPC_PARSE, "The body is not JSON: %s.", problem.text);
        return NULL;
    }
    *batch = json_is_array(body);
    if (!*batch)
        return json_pack("[o]", body);
    if (post->version.data && !span_is(post->version, REVISION_OLDEST))
        *error = jsonrpc_error(JSONRPC_INVALID_REQUEST,
                               "Only revision " REVISION_OLDEST " has batches. Send one message.");
    else if (!json_array_size(body) || json_array_size(body) > BATCH_MAX)
        *error = jsonrpc_error(JSONRPC_INVALID_REQUEST, "A batch holds from 1 to %d messages.",
                               BATCH_MAX);
    else
        return body;
    json_decref(body);
    return NULL;
}

json_t *message_id(const json_t *message)
{
    json_t *id = json_object_get(message, "id");
    return json_object_get(message, "method") && (json_is_string(id) || json_is_integer(id)) ? id
                                                                                             : NULL;
}

static bool is_well_formed(const json_t *message)
{
    const json_t *method = json_object_get(message, "method");
    const json_t *params = json_object_get(message, "params");
    if (!span_is(value_span(json_object_get(message, "jsonrpc")), "2.0"))
        return false;
    if (!method)
        return json_object_get(message, "result") || json_object_get(message, "error");
    return json_is_string(method) && (!params || json_is_object(params) || json_is_null(params)) &&
           (!json_object_get(message, "id") || message_id(message));
}

/* A name that is not plain ASCII comes as =?base64?...?= */
static bool name_header_matches(struct span header, struct span name)
{
    struct span inside = header;
    if (!span_take_prefix(&inside, "=?base64?") || inside.len < 2 ||
        memcmp(inside.data + inside.len - 2, "?=", 2) != 0)
        return header.data && span_equal(header, name);
    inside.len -= 2;
    struct buf decoded = { 0 };
    bool same = base64_decode(&decoded, inside) && span_equal(buf_span(&decoded), name);
    buf_free(&decoded);
    return same;
}

static json_t *mismatch(const char *header)
{
    return jsonrpc_error(JSONRPC_HEADER_MISMATCH,
                         "The %s header is missing, or does not match the body.", header);
}

static json_t *check_modern(const json_t *message, const struct mcp_post *post)
{
    const json_t *params = json_object_get(message, "params");
    const json_t *meta = json_object_get(params, "_meta");
    struct span method = value_span(json_object_get(message, "method"));
    if (!json_is_string(json_object_get(meta, META_VERSION)) ||
        !json_is_object(json_object_get(meta, META_CAPABILITIES)))
        return jsonrpc_error(JSONRPC_INVALID_PARAMS,
                             "params._meta must have " META_VERSION " and " META_CAPABILITIES ".");
    if (!post->method.data || !span_equal(post->method, method))
        return mismatch("Mcp-Method");
    if (span_is(method, "tools/call") &&
        !name_header_matches(post->name, value_span(json_object_get(params, "name"))))
        return mismatch("Mcp-Name");
    return NULL;
}

json_t *message_check(const json_t *message, const struct mcp_post *post, enum era *era)
{
    *era = ERA_LEGACY;
    if (!is_well_formed(message))
        return jsonrpc_error(JSONRPC_INVALID_REQUEST, "This is not a JSON-RPC 2.0 message.");
    const json_t *meta = json_object_get(json_object_get(message, "params"), "_meta");
    const json_t *stated = json_object_get(meta, META_VERSION);
    if (json_is_string(stated) && !span_equal(post->version, value_span(stated)))
        return mismatch("MCP-Protocol-Version");
    /* The handshake is what settles a version, whatever the header says. */
    if (!stated && span_is(value_span(json_object_get(message, "method")), "initialize"))
        return NULL;

    size_t i = revision_index(post->version.data ? post->version : SPAN(REVISION_OLDEST));
    if (i == COUNT_OF(revisions)) {
        json_t *error = jsonrpc_error(JSONRPC_UNSUPPORTED_VERSION, "Unsupported protocol version.");
        json_object_set_new(error, "data",
                            json_pack("{soso}", "supported", revisions_supported(), "requested",
                                      value_text(post->version)));
        return error;
    }
    *era = revisions[i].era;
    return *era == ERA_MODERN && message_id(message) ? check_modern(message, post) : NULL;
}
