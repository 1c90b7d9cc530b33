/* The commands for credentials. */
#include "cosctl/arguments.h"
#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

/* Calls OperatorApi's `method`(USER, options), taking those, and prints the result under `name`. */
static void issue(const struct invocation *invocation, const char *method, json_t *options,
                  const char *name)
{
    if (invocation->options[OPTION_AS])
        fail(EXIT_REFUSED, "only the operator can make links and tokens; leave out --as");
    struct cap *api = client_send(client_open("/api", NULL), "getOperatorApi", json_array());
    json_t *result =
        client_call(api, method, json_pack("[oo]", text_or_null(invocation->args[0]), options));
    print_named(name, result, invocation->options[OPTION_JSON]);
    json_decref(result);
}

void command_login(const struct invocation *invocation)
{
    issue(invocation, "createLoginLink",
          json_pack("{so}", "gadget", text_or_null(invocation->options[OPTION_OPEN])), "url");
}

void command_token(const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    json_t *expires = options[OPTION_EXPIRES] ? expiry_after(options[OPTION_EXPIRES]) : NULL;
    issue(invocation, "createToken",
          json_pack("{sososo*}", "agent", text_or_null(options[OPTION_AGENT]), "label",
                    text_or_null(options[OPTION_LABEL]), "expires", expires),
          "token");
}

void command_tokens(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "expires", "agent", "label" },
                                          '\t',
                                          put_harmless };
    bool json = invocation->options[OPTION_JSON];
    json_t *page =
        client_call(client_open_api(invocation->options[OPTION_AS]), "listTokens", json_array());
    json_t *tokens = json_object_get(page, "tokens"), *token;
    size_t i;
    json_array_foreach (json ? NULL : tokens, i, token)
        json_object_set(token, "agent", json_object_get(json_object_get(token, "agent"), "name"));
    print_rows(tokens, &layout, json);
    json_decref(page);
}

void command_revoke(const struct invocation *invocation)
{
    json_decref(client_call(client_open_api(invocation->options[OPTION_AS]), "revokeToken",
                            json_pack("[o]", text_or_null(invocation->args[0]))));
}
