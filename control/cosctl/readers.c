/* The readers of a resource whose owner names them. */
#include <strings.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

static void remove_name(json_t *names, const char *name)
{
    for (size_t i = json_array_size(names); i--;)
        if (strcasecmp(json_string_value(json_array_get(names, i)), name) == 0) {
            json_array_remove(names, i);
            return;
        }
    fail(EXIT_REFUSED, "%s is not among the readers", name);
}

void command_readers(const struct invocation *invocation)
{
    bool changes = invocation->count > 1, adds = changes && strcmp(invocation->args[1], "add") == 0;
    if (changes &&
        (invocation->count == 2 || (!adds && strcmp(invocation->args[1], "remove") != 0)))
        fail(EXIT_USAGE, "after the URL, readers takes add or remove, and then the users");
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    struct span url = span_of(invocation->args[0]);
    json_t *names = client_call(api, "listReaders", json_pack("[o]", value_text(url)));
    for (size_t i = 2; i < invocation->count; i++) {
        if (adds)
            json_array_append_new(names, value_text(span_of(invocation->args[i])));
        else
            remove_name(names, invocation->args[i]);
    }
    if (changes)
        names = client_call(api, "setReaders", json_pack("[oo]", value_text(url), names));

    struct buf line = { 0 };
    if (invocation->options[OPTION_JSON])
        print_value(names, true);
    for (size_t i = 0; !invocation->options[OPTION_JSON] && i < json_array_size(names); i++) {
        put_harmless(&line, value_span(json_array_get(names, i)));
        print_line(&line);
    }
    buf_free(&line);
    json_decref(names);
}
