/* The commands for a user's agents, and for their requests. */
#include <strings.h>

#include "cosctl/arguments.h"
#include "cosctl/client.h"
#include "cosctl/output.h"

static const char *text_in(const json_t *record, const char *name)
{
    const char *text = json_string_value(json_object_get(record, name));
    return text ? text : "";
}

static struct cap *open_api(const struct invocation *invocation)
{
    return client_open_api(invocation->options[OPTION_AS]);
}

/* For a list that has one page, and takes no options. */
static json_t *list_of(struct cap *api, const char *method, const char *name)
{
    json_t *page = client_call(api, method, json_array());
    json_t *list = json_incref(json_object_get(page, name));
    json_decref(page);
    return list;
}

/* The id of the agent that the first argument names. An id comes before a name that looks like it.
 */
static json_t *find_agent(struct cap *api, const struct invocation *invocation)
{
    const char *given = invocation->args[0];
    json_t *agents = list_of(api, "listAgents", "agents"), *agent, *id = NULL;
    size_t i;
    json_array_foreach (agents, i, agent)
        if (!strcmp(text_in(agent, "id"), given) ||
            (!id && !strcasecmp(text_in(agent, "name"), given)))
            id = json_object_get(agent, "id");
    json_incref(id);
    json_decref(agents);
    if (!id)
        fail(EXIT_REFUSED, "%s has no agent '%s'%s",
             invocation->options[OPTION_AS] ? invocation->options[OPTION_AS] : "the operator",
             given, invocation->options[OPTION_AS] ? "" : "; see --as");
    return id;
}

/* Calls AgentApi's `method`, taking `args`. Only --json prints the result. */
static void call_agent(const struct invocation *invocation, const char *method, json_t *args)
{
    struct cap *api = open_api(invocation);
    struct cap *agent =
        client_send(api, "openAgent", json_pack("[o]", find_agent(api, invocation)));
    json_t *result = client_call(agent, method, args);
    if (invocation->options[OPTION_JSON] && json_is_object(result))
        print_value(result, true);
    json_decref(result);
}

void command_agent_list(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "created", "name" }, '\t', put_harmless };
    json_t *agents = list_of(open_api(invocation), "listAgents", "agents");
    print_rows(agents, &layout, invocation->options[OPTION_JSON]);
    json_decref(agents);
}

void command_agent_show(const struct invocation *invocation)
{
    static const struct {
        const char *list, *label;
        struct layout layout;
    } parts[] = {
        { "gadgets", "gadget", { { "", "envName", "id", "role", "title" }, '\t', put_harmless } },
        { "bindings", "binding", { { "", "name", "gatekeeper", "url" }, '\t', put_harmless } },
        { "sources", "source", { { "", "user", "gatekeeper", "url" }, '\t', put_harmless } },
    };
    struct cap *api = open_api(invocation);
    json_t *id = find_agent(api, invocation), *row;
    struct cap *agent = client_send(api, "openAgent", json_pack("[O]", id));
    struct cap *record = client_send(api, "openGadget", json_pack("[o]", id));
    json_t *all = client_call(agent, "getMetadata", json_array());
    json_object_update_new(all, client_call(agent, "listGadgets", json_array()));
    json_object_update_new(all, client_call(record, "listBindings", json_array()));
    json_object_update_new(all, client_call(agent, "listSources", json_array()));
    json_object_del(all, "cursor");
    if (invocation->options[OPTION_JSON])
        print_value(all, true);
    for (size_t part = 0, i; !invocation->options[OPTION_JSON] && part < COUNT_OF(parts); part++) {
        const json_t *rows = json_object_get(all, parts[part].list);
        json_array_foreach (rows, i, row)
            json_object_set_new(row, "", json_string(parts[part].label));
        print_rows(rows, &parts[part].layout, false);
    }
    json_decref(all);
}

void command_agent_introduce(const struct invocation *invocation)
{
    char **args = invocation->args;
    call_agent(invocation, "introduceGadget",
               json_pack("[oo]", text_or_null(args[1]), text_or_null(args[2])));
}

void command_agent_withdraw(const struct invocation *invocation)
{
    call_agent(invocation, "withdrawGadget", json_pack("[o]", text_or_null(invocation->args[1])));
}

void command_agent_clear(const struct invocation *invocation)
{
    call_agent(invocation, "clearSources", json_array());
}

void command_agent_remove(const struct invocation *invocation)
{
    call_agent(invocation, "delete", json_array());
}

static json_t *request_row(const json_t *request)
{
    const char *gadget = text_in(request, "gadget");
    json_t *subject =
        json_object_get(request, "url")
            ? json_sprintf("env.%s%s%s = %s", text_in(request, "name"), *gadget ? " of " : "",
                           gadget, text_in(request, "url"))
            : json_sprintf("%s %s", text_in(request, "role"), *gadget ? gadget : "a gadget");
    return json_pack("{sssososs}", "agent", text_in(json_object_get(request, "agent"), "name"),
                     "id", json_sprintf("%.0f", json_number_value(json_object_get(request, "id"))),
                     "subject", subject, "reason", text_in(request, "reason"));
}

void command_requests(const struct invocation *invocation)
{
    static const struct layout layout = { { "agent", "id", "subject", "reason" },
                                          '\t',
                                          put_harmless };
    bool json = invocation->options[OPTION_JSON];
    json_t *requests = list_of(open_api(invocation), "listIntroductionRequests", "requests");
    for (size_t i = 0; !json && i < json_array_size(requests); i++)
        json_array_set_new(requests, i, request_row(json_array_get(requests, i)));
    print_rows(requests, &layout, json);
    json_decref(requests);
}

static json_int_t request_number(const struct invocation *invocation)
{
    uint64_t number;
    if (!span_to_u64(span_of(invocation->args[1]), &number) || number > INT32_MAX)
        fail(EXIT_USAGE, "'%s' is not the number of a request", invocation->args[1]);
    return (json_int_t)number;
}

void command_grant(const struct invocation *invocation)
{
    json_int_t number = request_number(invocation);
    char **args = invocation->args;
    json_t *choice = bind_options(invocation);
    if (invocation->count > 2)
        json_object_set_new(choice, strchr(args[2], ':') ? "url" : "gadget", text_or_null(args[2]));
    if (invocation->count > 3)
        json_object_set_new(choice, "role", text_or_null(args[3]));
    call_agent(invocation, "grantRequest", json_pack("[Io]", number, choice));
}

void command_deny(const struct invocation *invocation)
{
    const char *message = invocation->count > 2 ? invocation->args[2] : NULL;
    json_int_t number = request_number(invocation);
    call_agent(invocation, "denyRequest",
               json_pack("[I{so}]", number, "message", text_or_null(message)));
}
