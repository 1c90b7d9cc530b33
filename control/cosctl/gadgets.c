/* The commands that look at gadgets, or call one. */
#include <stdlib.h>
#include <unistd.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

static json_t *parse_arguments(char **texts, size_t count)
{
    json_t *args = json_array();
    for (size_t i = 0; i < count; i++) {
        json_error_t error;
        /* Our parser is faster, but drops the sign of -0 and does not say what is wrong. */
        json_t *value = strstr(texts[i], "-0") ? NULL : value_parse(span_of(texts[i]));
        if (!value)
            value = json_loads(texts[i], JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
                               &error);
        if (!value)
            fail(EXIT_USAGE, "argument %zu is not JSON: %s. A string is written '\"like this\"'.",
                 i + 1, error.text);
        json_array_append_new(args, value);
    }
    return args;
}

void command_call(const struct invocation *invocation)
{
    json_t *args = parse_arguments(invocation->args + 2, invocation->count - 2);
    char *path = xasprintf("/g/%s/rpc", invocation->args[0]);
    struct cap *gadget = client_open(path, invocation->options[OPTION_AS]);
    json_t *result = client_call(gadget, invocation->args[1], args);
    print_value(result, invocation->options[OPTION_JSON]);
    json_decref(result);
    free(path);
}

void command_logs(const struct invocation *invocation)
{
    static const struct layout layout = { { "time", "source", "level", "text" },
                                          ' ',
                                          put_harmless_lines };
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    struct cap *gadget = client_send(api, "openGadget", json_pack("[s]", invocation->args[0]));
    json_t *entries = client_call(gadget, "getLogs", json_array());
    print_rows(entries, &layout, invocation->options[OPTION_JSON]);
    json_decref(entries);
}

void command_afresh(const struct invocation *invocation)
{
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    struct cap *gadget = client_send(api, "openGadget", json_pack("[s]", invocation->args[0]));
    json_t *fresh = client_call(gadget, "startAfresh", json_array());
    if (invocation->options[OPTION_JSON])
        print_value(fresh, true);
    else
        print_named("id", json_object_get(fresh, "id"), false);
    json_decref(fresh);
}

void command_export(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "mode", "contentType", "label" },
                                          '\t',
                                          put_harmless };
    const char *user = invocation->options[OPTION_AS], *id = invocation->args[0];
    if (invocation->count == 1) {
        struct cap *gadget = client_send(client_open_api(user), "openGadget", json_pack("[s]", id));
        json_t *formats = client_call(gadget, "getExportFormats", json_array());
        print_rows(formats, &layout, invocation->options[OPTION_JSON]);
        json_decref(formats);
        return;
    }
    /* The gadget chooses these bytes, and a terminal would obey some of them. */
    if (isatty(STDOUT_FILENO))
        fail(EXIT_USAGE, "an export is not written to a terminal; redirect it to a file");
    char *path = xasprintf("/g/%s/export/%s", id, invocation->args[1]);
    client_download(path, user, stdout);
    free(path);
}

void command_list(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "owner", "updated", "title" },
                                          '\t',
                                          put_harmless };
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    json_t *gadgets = client_list(api, "listGadgets", json_object(), "gadgets");
    print_rows(gadgets, &layout, invocation->options[OPTION_JSON]);
    json_decref(gadgets);
}
