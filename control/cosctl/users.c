/* The commands that make credentials. */
#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

/* Calls OperatorApi's `method`(USER, {key: value}), and prints the result under `name`. */
static void issue(const struct invocation *invocation, const char *method, const char *key,
                  const char *value, const char *name)
{
    if (invocation->options[OPTION_AS])
        fail(EXIT_REFUSED, "only the operator can make links and tokens; leave out --as");
    struct cap *api = client_send(client_open("/api", NULL), "getOperatorApi", json_array());
    json_t *args = value ? json_pack("[s{ss}]", invocation->args[0], key, value)
                         : json_pack("[s]", invocation->args[0]);
    json_t *result = client_call(api, method, args);
    print_named(name, result, invocation->options[OPTION_JSON]);
    json_decref(result);
}

void command_login(const struct invocation *invocation)
{
    issue(invocation, "createLoginLink", "gadget", invocation->options[OPTION_OPEN], "url");
}

void command_token(const struct invocation *invocation)
{
    issue(invocation, "createToken", "agent", invocation->options[OPTION_AGENT], "token");
}
