/*
 * What an MCP client sends. The input is three headers and a body, a line each. The body is also
 * tried as an OAuth form, a registration, a client's id and a redirect URI.
 */
#include "base/utf8.h"
#include "fuzz.h"
#include "kernel/consent/clients.h"
#include "kernel/consent/form.h"
#include "kernel/consent/redirects.h"
#include "mcp/message.h"
#include "rpc/json.h"
#include "store/redis/query.h"

static void check_error(json_t *error)
{
    REQUIRE(record_integer(error, "code") < 0 && *record_string(error, "message"));
    char *text = json_dumps(error, 0);
    REQUIRE(text);
    free(text);
    json_decref(error);
}

static void check_messages(const struct mcp_post *post)
{
    bool batch;
    json_t *error, *messages = messages_parse(post, &batch, &error), *message;
    size_t i;
    if (!messages)
        check_error(error);
    json_array_foreach (messages, i, message) {
        enum era era;
        if ((error = message_check(message, post, &era)))
            check_error(error);
        else if (era == ERA_MODERN && message_id(message))
            REQUIRE(!batch &&
                    span_equal(post->method, value_span(json_object_get(message, "method"))));
    }
    json_decref(messages);
}

static void check_form(struct span text)
{
    struct fault fault;
    json_t *form = form_read(text, &fault), *value;
    const char *name;
    json_object_foreach (form, name, value) {
        struct span decoded = value_span(value);
        REQUIRE(decoded.len && strlen(decoded.data) == decoded.len && utf8_valid(decoded));
    }
    json_decref(form);
}

static void check_redirect(struct span uri)
{
    struct fault fault;
    char digest[ID_SIZE];
    if (!redirect_digest(uri, digest, &fault))
        return;
    for (size_t i = 0; i < uri.len; i++)
        REQUIRE(uri.data[i] > ' ' && uri.data[i] < 0x7f && uri.data[i] != '#');
    REQUIRE(!span_take_prefix(&uri, "javascript:") && !span_take_prefix(&uri, "data:"));
    if (!span_take_prefix(&uri, "http:"))
        return;
    REQUIRE(span_take_prefix(&uri, "//127.0.0.1") || span_take_prefix(&uri, "//[::1]") ||
            span_take_prefix(&uri, "//localhost"));
    for (size_t i = 0; i < uri.len && uri.data[i] != '/' && uri.data[i] != '?'; i++)
        REQUIRE(i ? uri.data[i] >= '0' && uri.data[i] <= '9' : uri.data[i] == ':');
}

static void found(void *name, const struct fault *fault, json_t *client)
{
    REQUIRE(!name || (!fault && json_equal(name, json_object_get(client, "name"))));
}

/* Whatever was registered is found again, under the same name. */
static void check_client(struct span text)
{
    struct fault fault;
    json_t *metadata = json_loadb(text.data, text.len, 0, NULL), *uri;
    json_t *client = client_register(metadata, &fault);
    size_t i;
    json_array_foreach (json_object_get(client, "redirect_uris"), i, uri)
        client_find(record_string(client, "client_id"), json_string_value(uri), found,
                    json_object_get(client, "client_name"));
    json_decref(client);
    json_decref(metadata);

    char *id = span_dup(text);
    client_find(id, "desk:/back", found, NULL);
    free(id);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mcp_post post = { .body = fuzz_input(data, size) };
    struct span *headers[] = { &post.version, &post.method, &post.name };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (!fuzz_take_part(&post.body, '\n', headers[i]) || !headers[i]->len)
            *headers[i] = (struct span){ 0 };
    check_messages(&post);
    check_form(post.body);
    check_redirect(post.body);
    check_client(post.body);
    return 0;
}
