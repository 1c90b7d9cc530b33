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

static void list_got_bindings(void *call, const struct fault *fault, struct binding_list *bindings)
{
    if (!call_failed(call, fault))
        call_return_page(call, "bindings", shape_bindings(bindings->all), NULL);
}

void api_context_list_bindings(struct call *call, json_t *const argv[])
{
    provided_bindings(call->who, list_got_bindings, call);
}

static void types_got_bindings(void *arg, const struct fault *fault, struct binding_list *bindings)
{
    struct call *call = arg;
    if (!fault && ARRAY_FIND(bindings->all, name, json_string_value(call->argv[0])))
        api_get_binding_types(call, call->argv);
    else
        call_finish(call, fault ? fault : FAULT(FAULT_NOT_FOUND, "There is no such binding."),
                    NULL);
}

void api_context_get_binding_types(struct call *call, json_t *const argv[])
{
    provided_bindings(call->who, types_got_bindings, call);
}

void api_context_request_introduction(struct call *call, json_t *const argv[])
{
    request_make(call->who, argv[0], call_finish, call);
}

void api_context_list_requests(struct call *call, json_t *const argv[])
{
    requests_list(call->self, false, api_finish_requests, call);
}

void api_context_list_sources(struct call *call, json_t *const argv[])
{
    agent_list_sources(call->self, call_finish, call);
}

/* The call's `subject` is the `env` so far. */
static void execute_got_gadgets(void *arg, const struct fault *fault, struct access_page *page)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    FOR_EACH (access, page->all)
        json_object_set_new(call->subject, access->env_name, json_string(access->gadget->id));
    kernel.snippet_run(call->who, value_span(call->argv[0]), call->subject, call_finish, call);
}

static void execute_got_bindings(void *arg, const struct fault *fault,
                                 struct binding_list *bindings)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    call->subject = pool_take(call->pool, json_object());
    FOR_EACH (binding, bindings->all)
        json_object_set(call->subject, binding->name, json_null());
    introductions_list(call->who, execute_got_gadgets, call);
}

void api_context_execute_code(struct call *call, json_t *const argv[])
{
    if (json_string_length(argv[0]) > CODE_MAX)
        call_finish(
            call, FAULT(FAULT_LIMIT, "The code is over the size limit of %d MiB.", CODE_MAX >> 20),
            NULL);
    else
        provided_bindings(call->who, execute_got_bindings, call);
}

void api_get_agent_context(struct call *call, json_t *const argv[])
{
    if (call->who->kind == PRINCIPAL_AGENT)
        call_return_object(call, &agent_context, xstrdup(call->who->agent));
    else
        call_return(call, json_null());
}
