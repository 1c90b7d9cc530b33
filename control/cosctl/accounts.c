/* The commands for accounts with outside services. */
#include <errno.h>
#include <stdlib.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"
#include "folder/utf16.h"

enum { TOKEN_FILE_MAX = 64 * 1024 };

static json_t *read_token(const char *path)
{
    struct buf token = { 0 };
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (file)
        token.len = fread(buf_reserve(&token, TOKEN_FILE_MAX + 1), 1, TOKEN_FILE_MAX + 1, file);
    /* The path is left out, since it may be the token itself, given by mistake. */
    if (!file || ferror(file))
        fail(EXIT_REFUSED, "cannot read the token file: %s", strerror(errno));
    fclose(file);
    if (token.len > TOKEN_FILE_MAX)
        fail(EXIT_REFUSED, "the token file is too large to be one");
    if (!utf16_convert(&token))
        fail(EXIT_REFUSED, "the token file starts as UTF-16 but is damaged; save it as UTF-8");
    json_t *value = value_text(buf_span(&token));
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
