/* AgentContext: what an agent has, for the agent itself. Its `self` is the agent's id. */
#include <stdlib.h>

#include "kernel/actions/shapes.h"
#include "kernel/agents/agents.h"
#include "kernel/agents/introductions.h"
#include "kernel/agents/provided.h"
#include "kernel/agents/requests.h"
#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/core/kernel.h"
#include "rpc/json.h"
#include "store/admin/config.h"

enum { CODE_MAX = 1024 * 1024 };

static void instructions_got_config(void *call, const struct fault *fault, json_t *config)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        call_return(call, json_string(record_string(config, "agentInstructions")));
}

void api_context_get_instructions(struct call *call, json_t *const argv[])
{
    store_get_config(instructions_got_config, call);
}

static void list_got_bindings(void *call, const struct fault *fault, json_t *bindings)
{
    json_t *shapes = json_array(), *page = json_pack("{sosn}", "bindings", shapes, "cursor");
    const char *name;
    const json_t *binding;
    json_object_foreach (bindings, name, binding) {
        size_t at = json_array_size(shapes);
        while (at && strcmp(record_string(json_array_get(shapes, at - 1), "name"), name) > 0)
            at--;
        json_array_insert_new(shapes, at, shape_binding(binding));
    }
    call_finish(call, fault, page);
    json_decref(page);
}

void api_context_list_bindings(struct call *call, json_t *const argv[])
{
    provided_bindings(call->who, list_got_bindings, call);
}

/* A call that needs the agent's bindings first. */
struct errand {
    struct call *call;
    json_t *given; /* borrowed from the call */
    json_t *env;
};

static struct errand *errand_new(struct call *call, json_t *given)
{
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){ call, given, json_object() };
    return errand;
}

static void errand_free(struct errand *errand)
{
    json_decref(errand->env);
    free(errand);
}

static void types_got_bindings(void *arg, const struct fault *fault, json_t *bindings)
{
    static const struct fault missing = { .code = FAULT_NOT_FOUND,
                                          .message = "There is no such binding." };
    struct errand *errand = arg;
    struct span name = value_span(errand->given);
    if (json_object_getn(bindings, name.data, name.len))
        api_get_binding_types(errand->call, &errand->given);
    else
        call_finish(errand->call, fault ? fault : &missing, NULL);
    errand_free(errand);
}

void api_context_get_binding_types(struct call *call, json_t *const argv[])
{
    provided_bindings(call->who, types_got_bindings, errand_new(call, argv[0]));
}

void api_context_request_introduction(struct call *call, json_t *const argv[])
{
    request_make(call->who, argv[0], call_finish, call);
}

void api_context_list_requests(struct call *call, json_t *const argv[])
{
    requests_list(call->self, call_finish, call);
}

void api_context_list_sources(struct call *call, json_t *const argv[])
{
    agent_list_sources(call->self, call_finish, call);
}

static void execute_got_gadgets(void *arg, const struct fault *fault, json_t *page)
{
    struct errand *errand = arg;
    size_t i;
    const json_t *record;
    json_array_foreach (json_object_get(page, "gadgets"), i, record)
        json_object_set(errand->env, record_string(record, "envName"),
                        json_object_get(record, "id"));
    if (fault)
        call_finish(errand->call, fault, NULL);
    else
        kernel.snippet_run(errand->call->who, value_span(errand->given), errand->env, call_finish,
                           errand->call);
    errand_free(errand);
}

static void execute_got_bindings(void *arg, const struct fault *fault, json_t *bindings)
{
    struct errand *errand = arg;
    const char *name;
    const json_t *binding;
    json_object_foreach (bindings, name, binding)
        json_object_set(errand->env, name, json_null());
    if (fault)
        execute_got_gadgets(errand, fault, NULL);
    else
        introductions_list(errand->call->who, execute_got_gadgets, errand);
}

void api_context_execute_code(struct call *call, json_t *const argv[])
{
    if (json_string_length(argv[0]) > CODE_MAX)
        call_finish(
            call, FAULT(FAULT_LIMIT, "The code is over the size limit of %d MiB.", CODE_MAX >> 20),
            NULL);
    else
        provided_bindings(call->who, execute_got_bindings, errand_new(call, argv[0]));
}

void api_get_agent_context(struct call *call, json_t *const argv[])
{
    if (call->who->kind == PRINCIPAL_AGENT)
        call_return_object(call, &agent_context, xstrdup(call->who->agent));
    else
        call_return(call, json_null());
}
