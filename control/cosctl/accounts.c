/* The commands for accounts with outside services. */
#include <errno.h>
#include <stdlib.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

enum { TOKEN_FILE_MAX = 64 * 1024 };

static json_t *read_token(const char *path)
{
    static char bytes[TOKEN_FILE_MAX + 1];
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    size_t len = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    /* The path is left out, since it may be the token itself, given by mistake. */
    if (!file || ferror(file))
        fail(EXIT_REFUSED, "cannot read the token file: %s", strerror(errno));
    fclose(file);
    if (len > TOKEN_FILE_MAX)
        fail(EXIT_REFUSED, "the token file is too large to be one");

    /* Windows PowerShell's > writes UTF-16. */
    struct span text = { bytes, len };
    struct buf token = { 0 };
    bool wide = span_take_prefix(&text, "\xff\xfe");
    for (size_t i = 0; i < text.len; i++)
        if (!wide || i % 2 == 0 || text.data[i])
            buf_put_char(&token, text.data[i]);
    json_t *value = value_text((struct span){ buf_cstring(&token), token.len });
    buf_free(&token);
    return value;
}

void command_connect(const struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_TOKEN_FILE];
    json_t *args =
        json_pack("[{soso*so*}]", "gatekeeper", value_text(span_of(invocation->args[0])), "url",
                  invocation->count > 1 ? value_text(span_of(invocation->args[1])) : NULL, "token",
                  path ? read_token(path) : NULL);
    json_t *account =
        client_call(client_open_api(invocation->options[OPTION_AS]), "connectAccount", args);
    if (invocation->options[OPTION_JSON])
        print_value(account, true);
    else
        print_named("id", json_object_get(account, "id"), false);
    json_decref(account);
}

void command_accounts(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "gatekeeper", "state", "site", "identity" },
                                          '\t',
                                          put_harmless };
    json_t *page =
        client_call(client_open_api(invocation->options[OPTION_AS]), "listAccounts", json_array());
    print_rows(json_object_get(page, "accounts"), &layout, invocation->options[OPTION_JSON]);
    json_decref(page);
}

void command_disconnect(const struct invocation *invocation)
{
    struct cap *account =
        client_send(client_open_api(invocation->options[OPTION_AS]), "openAccount",
                    json_pack("[o]", value_text(span_of(invocation->args[0]))));
    json_decref(client_call(account, "disconnect", json_array()));
}
