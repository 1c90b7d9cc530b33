#include "kernel/manifests/tools.h"

#include "kernel/core/text.h"
#include "kernel/manifests/registry.h"
#include "rpc/json.h"
#include "store/redis/query.h"

static bool takes_tools(const struct gatekeeper *gatekeeper)
{
    return gatekeeper && json_is_true(json_object_get(gatekeeper->manifest, "tools"));
}

static bool names_tools(const json_t *options)
{
    return json_array_size(json_object_get(options, "tools")) ||
           json_array_size(json_object_get(options, "readOnly"));
}

struct span tools_gatekeeper(const json_t *options)
{
    struct span name = value_span(json_object_get(options, "gatekeeper"));
    for (size_t i = 0; !name.len && names_tools(options) && gatekeeper_at(i); i++)
        if (takes_tools(gatekeeper_at(i)))
            name = span_of(gatekeeper_at(i)->name);
    return name;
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

bool tools_choose(json_t *scope, const json_t *options, struct fault *fault)
{
    if (!takes_tools(gatekeeper_of(scope)))
        return !names_tools(options) ||
               !fault_set(fault, FAULT_INVALID, "The %s gatekeeper has no tools to choose.",
                          record_string(scope, "gatekeeper"));
    json_t *tools = json_object();
    json_object_set_new(json_object_get(scope, "resource"), "tools", tools);
    return add_tools(tools, json_object_get(options, "tools"), "action", fault) &&
           add_tools(tools, json_object_get(options, "readOnly"), "read", fault);
}

bool tools_allow(const json_t *resource, const json_t *call, bool as_read)
{
    const json_t *tools = json_object_get(resource, "tools");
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
