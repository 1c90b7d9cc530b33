/* What is in `env`: describing it, asking for more, running code on it, and what that has queued.
 */
#include "kernel/core/kernel.h"
#include "mcp/instructions.h"
#include "mcp/tools.h"
#include "rpc/json.h"
#include "store/redis/query.h"

#define BINDING_MEMBERS MEMBERS("name", "gatekeeper", "kind", "url", "title", "tsType")
#define REQUEST_MEMBERS MEMBERS("id", "state", "url", "name", "gadget", "role", "reason", "message")

/* GadgetApi and AgentContext have the same methods for bindings and actions. */
static struct cap *holder_of(struct errand *errand)
{
    return errand_arg(errand, "gadget") ? errand_gadget(errand) : errand->context;
}

static void got_types(struct errand *errand, json_t *types)
{
    buf_put_span(&errand->text, value_span(types));
    errand_finish(errand);
}

void tool_describe(struct errand *errand)
{
    json_t *binding = errand_arg(errand, "binding");
    if (binding)
        errand_call(errand, holder_of(errand), "getBindingTypes", json_pack("[O]", binding),
                    got_types);
    else if (errand_arg(errand, "gadget"))
        errand_call(errand, errand_gadget(errand), "getTypes", NULL, got_types);
    else
        instructions_give_with_reference(errand);
}

static void connections_got_gatekeepers(struct errand *errand, json_t *page)
{
    errand_put_list(errand, "Services whose resources you can request",
                    json_object_get(page, "gatekeepers"),
                    MEMBERS("name", "description", "site", "resources"));
    errand_finish(errand);
}

static void connections_got_requests(struct errand *errand, json_t *page)
{
    json_t *requests = json_object_get(page, "requests"), *latest_first = json_array();
    for (size_t i = json_array_size(requests); i--;)
        json_array_append(latest_first, json_array_get(requests, i));
    errand_put_list(errand, "Your requests, the latest first", latest_first, REQUEST_MEMBERS);
    json_decref(latest_first);
    errand_call(errand, errand->api, "listGatekeepers", NULL, connections_got_gatekeepers);
}

static void connections_got_bindings(struct errand *errand, json_t *page)
{
    errand_put_list(errand,
                    errand_arg(errand, "gadget")
                        ? "The gadget's bindings, each this.env.NAME in its server"
                        : "Your bindings, each env.NAME in execute_code",
                    json_object_get(page, "bindings"), BINDING_MEMBERS);
    errand_call(errand, errand->context, "listRequests", NULL, connections_got_requests);
}

void tool_list_connections(struct errand *errand)
{
    errand_call(errand, holder_of(errand), "listBindings", NULL, connections_got_bindings);
}

static void requested(struct errand *errand, json_t *request)
{
    errand_put_record(errand, request, REQUEST_MEMBERS);
    buf_printf(&errand->text,
               "Ask the user to grant or deny this at %s/approvals. list_connections shows their "
               "answer; do not poll for it.",
               kernel.public_url);
    errand_finish(errand);
}

void tool_request_connection(struct errand *errand)
{
    errand_call(errand, errand->context, "requestIntroduction", json_pack("[O]", errand->args),
                requested);
}

static void got_actions(struct errand *errand, json_t *page)
{
    json_t *actions = json_object_get(page, "actions");
    errand_put_list(errand, "Actions, the oldest first", actions,
                    MEMBERS("id", "state", "approved", "sending", "binding", "title", "dependsOn",
                            "error", "message"));
    if (json_is_string(json_object_get(page, "cursor")))
        buf_printf(&errand->text, "There may be more: pass the cursor \"%s\".\n",
                   record_string(page, "cursor"));
    if (json_array_size(actions))
        buf_printf(&errand->text, "The user reviews pending ones at %s/approvals.",
                   kernel.public_url);
    errand_finish(errand);
}

void tool_list_actions(struct errand *errand)
{
    errand_call(errand, holder_of(errand), "listActions",
                json_pack("[{sbsO*}]", "open", !json_is_true(errand_arg(errand, "finished")),
                          "cursor", errand_arg(errand, "cursor")),
                got_actions);
}

static void put_line(struct errand *errand, const json_t *text)
{
    buf_put_span(&errand->text, value_span(text));
    buf_put_char(&errand->text, '\n');
}

static void executed(struct errand *errand, json_t *execution)
{
    const json_t *error = json_object_get(execution, "error"), *entry;
    const json_t *result = json_object_get(execution, "result");
    size_t i;
    json_array_foreach (json_object_get(execution, "logs"), i, entry) {
        buf_printf(&errand->text, "console.%s: ", record_string(entry, "level"));
        put_line(errand, json_object_get(entry, "text"));
    }
    if (json_object_get(execution, "truncated"))
        buf_put_text(&errand->text, "[The output is cut. Return less at a time.]\n");
    if (!error) {
        buf_put_text(&errand->text, "Result: ");
        buf_put_span(&errand->text, result ? value_span(result) : SPAN("undefined"));
        errand_finish(errand);
        return;
    }
    buf_put_text(&errand->text, record_string(error, "name"));
    if (record_integer(error, "line"))
        buf_printf(&errand->text, " at line %lld", (long long)record_integer(error, "line"));
    buf_put_text(&errand->text, ": ");
    put_line(errand, json_object_get(error, "message"));
    errand_fail(errand, "%s", record_string(error, "stack"));
}

void tool_execute_code(struct errand *errand)
{
    errand_call(errand, errand->context, "executeCode",
                json_pack("[O]", errand_arg(errand, "code")), executed);
}
