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

static const char *text_in(const json_t *record, const char *name)
{
    const char *text = json_string_value(json_object_get(record, name));
    return text ? text : "";
}

static json_t *list_uses(struct cap *api, const char *id)
{
    json_t *uses = json_array(), *options = json_object();
    while (options) {
        json_t *page = client_call(api, "listAccountUses",
                                   json_pack("[oo]", value_text(span_of(id)), options));
        json_array_extend(uses, json_object_get(page, "uses"));
        options =
            *text_in(page, "cursor") ? json_pack("{ss}", "cursor", text_in(page, "cursor")) : NULL;
        json_decref(page);
    }
    return uses;
}

static void offer(struct cap *api, const json_t *gone)
{
    const char *id = text_in(gone, "id");
    json_t *uses = list_uses(api, id);
    if (json_array_size(uses))
        warn("`cosctl account restore %s` brings back the bindings, rules and waiting actions of "
             "the account that you disconnected at %s%s. It concerns:",
             id, text_in(gone, "site"),
             *text_in(gone, "identity")
                 ? ""
                 : " (the site is all that is known: the token may be someone else's)");
    for (size_t i = 0; i < json_array_size(uses); i++) {
        const json_t *use = json_array_get(uses, i);
        warn("  %s %s %s", json_is_true(json_object_get(use, "agent")) ? "agent" : "gadget",
             text_in(use, "id"), text_in(use, "title"));
    }
    json_decref(uses);
}

/* Tells what this account could bring back or, with NULL, what any could. */
static void offer_all(struct cap *api, const char *account)
{
    json_t *page = client_call(api, "listDisconnectedAccounts", json_array());
    const json_t *all = json_object_get(page, "accounts");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const char *successor = text_in(json_array_get(all, i), "successor");
        if (*successor && (!account || strcmp(successor, account) == 0))
            offer(api, json_array_get(all, i));
    }
    json_decref(page);
}

static void print_account(const struct invocation *invocation, const json_t *account)
{
    if (invocation->options[OPTION_JSON])
        print_value(account, true);
    else
        print_named("id", json_object_get(account, "id"), false);
}

void command_connect(const struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_TOKEN_FILE];
    json_t *args =
        json_pack("[{soso*so*}]", "gatekeeper", value_text(span_of(invocation->args[0])), "url",
                  invocation->count > 1 ? value_text(span_of(invocation->args[1])) : NULL, "token",
                  path ? read_token(path) : NULL);
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    json_t *account = client_call(api, "connectAccount", args);
    print_account(invocation, account);
    offer_all(api, text_in(account, "id"));
    json_decref(account);
}

static void warn_of_unreadable(const json_t *accounts)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(accounts); i++)
        count += !strcmp(text_in(json_array_get(accounts, i), "state"), "unreadable");
    if (count)
        warn("%zu of these cannot be decrypted with cosd's COS_SECRET_KEY. They work again once "
             "the operator restores the key, as `cosctl doctor` explains, or once they are "
             "reconnected, in the Workshop or with `cosctl connect`.",
             count);
}

static void print_accounts(const struct invocation *invocation, const char *method,
                           const char *state)
{
    struct layout layout = { { "id", "gatekeeper", state, "site", "identity" },
                             '\t',
                             put_harmless };
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    json_t *page = client_call(api, method, json_array());
    print_rows(json_object_get(page, "accounts"), &layout, invocation->options[OPTION_JSON]);
    if (!invocation->options[OPTION_JSON])
        offer_all(api, NULL);
    if (invocation->options[OPTION_AS])
        warn_of_unreadable(json_object_get(page, "accounts"));
    json_decref(page);
}

void command_accounts(const struct invocation *invocation)
{
    print_accounts(invocation, "listAccounts", "state");
    /* The list has only the operator's own, and the key is everybody's. */
    if (!invocation->options[OPTION_AS]) {
        client_close();
        warn_of_wrong_key(client_open("/maintenance", NULL));
    }
}

void command_account_disconnected(const struct invocation *invocation)
{
    print_accounts(invocation, "listDisconnectedAccounts", "revocation");
}

void command_account_uses(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "title" }, '\t', put_harmless };
    json_t *uses = list_uses(client_open_api(invocation->options[OPTION_AS]), invocation->args[0]);
    print_rows(uses, &layout, invocation->options[OPTION_JSON]);
    json_decref(uses);
}

static json_t *call_with_id(const struct invocation *invocation, const char *method)
{
    return client_call(client_open_api(invocation->options[OPTION_AS]), method,
                       json_pack("[o]", value_text(span_of(invocation->args[0]))));
}

void command_disconnect(const struct invocation *invocation)
{
    struct cap *account =
        client_send(client_open_api(invocation->options[OPTION_AS]), "openAccount",
                    json_pack("[o]", value_text(span_of(invocation->args[0]))));
    json_t *gone = client_call(account, "disconnect", json_array());
    if (invocation->options[OPTION_JSON])
        print_value(gone, true);
    else if (*text_in(gone, "advice"))
        warn("%s", text_in(gone, "advice"));
    json_decref(gone);
}

void command_account_restore(const struct invocation *invocation)
{
    json_t *account = call_with_id(invocation, "restoreAccount");
    print_account(invocation, account);
    json_decref(account);
}

void command_account_forget(const struct invocation *invocation)
{
    json_decref(call_with_id(invocation, "forgetAccount"));
}
