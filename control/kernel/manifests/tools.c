#include "kernel/manifests/tools.h"

#include "kernel/core/text.h"
#include "kernel/manifests/registry.h"
#include "rpc/json.h"
#include "store/redis/query.h"

static bool names_tools(const struct tool_choice *choice)
{
    return json_array_size(choice->tools) || json_array_size(choice->read_only);
}

struct span tools_gatekeeper(struct span given, const struct tool_choice *choice)
{
    for (size_t i = 0; !given.len && names_tools(choice) && gatekeeper_at(i); i++)
        if (gatekeeper_at(i)->tools)
            given = span_of(gatekeeper_at(i)->name);
    return given;
}

static bool add_tools(json_t *tools, const json_t *names, const char *mode, struct fault *fault)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        struct span name = value_span(json_array_get(names, i));
        if (!text_check(name, "A tool's name", TOOL_NAME_MAX, fault))
            return false;
        json_object_setn_new(tools, name.data, name.len, json_string(mode));
        if (json_object_size(tools) > TOOLS_MAX)
            return !fault_set(fault, FAULT_LIMIT, "A binding can have at most %d tools.",
                              TOOLS_MAX);
    }
    return true;
}

bool tools_choose(struct scope *scope, const struct tool_choice *choice, struct fault *fault)
{
    if (!gatekeeper_named(scope->gatekeeper)->tools)
        return !names_tools(choice) ||
               REFUSE(fault, FAULT_INVALID, "The %s gatekeeper has no tools to choose.",
                      scope->gatekeeper);
    json_t *tools = scope->resource->tools = pool_take(scope->resource->pool, json_object());
    return add_tools(tools, choice->tools, "action", fault) &&
           add_tools(tools, choice->read_only, "read", fault);
}

bool tools_allow(const json_t *tools, const json_t *call, bool as_read)
{

    if (!tools || !span_is(value_span(json_object_get(call, "method")), "tools/call"))
        return true;
    const json_t *params = json_object_get(call, "params");
    struct span name = value_span(json_object_get(params, "name"));
    const json_t *mode = name.len ? json_object_getn(tools, name.data, name.len) : NULL;
    /* Any other member, such as "Name", might be what the server reads. */
    size_t known = json_object_get(params, "arguments") ? 2 : 1;
    return mode && json_object_size(params) == known &&
           (!as_read || span_is(value_span(mode), "read"));
}
