#include "mcp/tools.h"

#include "base/embed.h"
#include "loop/report.h"
#include "rpc/json.h"
#include "store/redis/query.h"

EMBED(mcp_tools_text, "control/mcp/tools.json");

static const struct tool {
    const char *name;
    void (*run)(struct errand *errand);
} tools[] = {
    { "list_blueprints", tool_list_blueprints },
    { "list_gadgets", tool_list_gadgets },
    { "create_gadget", tool_create_gadget },
    { "read_files", tool_read_files },
    { "write_files", tool_write_files },
    { "edit_file", tool_edit_file },
    { "read_logs", tool_read_logs },
    { "describe", tool_describe },
    { "list_connections", tool_list_connections },
    { "request_connection", tool_request_connection },
    { "list_actions", tool_list_actions },
    { "execute_code", tool_execute_code },
};

json_t *tools_list(void)
{
    static json_t *list;
    if (!list && !(list = json_loads(mcp_tools_text, 0, NULL)))
        report_fatal("the list of tools is not JSON");
    return list;
}

static const json_t *schema_of(const struct tool *tool)
{
    size_t i;
    const json_t *each;
    json_array_foreach (tools_list(), i, each)
        if (strcmp(record_string(each, "name"), tool->name) == 0)
            return json_object_get(each, "inputSchema");
    report_fatal("%s is not in the list of tools", tool->name);
}

static const char *type_of(const json_t *value)
{
    return json_is_string(value)    ? "string"
           : json_is_integer(value) ? "integer"
           : json_is_boolean(value) ? "boolean"
           : json_is_object(value)  ? "object"
                                    : "other";
}

static bool check_argument(const char *name, const json_t *value, const json_t *schema,
                           struct buf *complaint)
{
    const json_t *minimum = json_object_get(schema, "minimum");
    if (!schema)
        buf_printf(complaint, "There is no argument \"%.100s\".", name);
    else if (json_is_null(value))
        return true;
    else if (strcmp(type_of(value), record_string(schema, "type")) != 0)
        buf_printf(complaint, "\"%s\" must be of type %s.", name, record_string(schema, "type"));
    else if (minimum && json_integer_value(value) < json_integer_value(minimum))
        buf_printf(complaint, "\"%s\" must be at least %lld.", name, json_integer_value(minimum));
    return !complaint->len;
}

/* Only the top level: the kernel checks whatever is passed on to it. */
static bool check_arguments(struct errand *errand, const json_t *schema)
{
    json_t *properties = json_object_get(schema, "properties"), *value;
    const char *name;
    size_t i;
    if (errand->args && !json_is_object(errand->args) && !json_is_null(errand->args)) {
        buf_put_text(&errand->text, "The arguments must be an object.");
        return false;
    }
    json_object_foreach (errand->args, name, value)
        if (!check_argument(name, value, json_object_get(properties, name), &errand->text))
            return false;
    json_array_foreach (json_object_get(schema, "required"), i, value) {
        if (!errand_arg(errand, json_string_value(value))) {
            buf_printf(&errand->text, "\"%s\" is required.", json_string_value(value));
            return false;
        }
    }
    return true;
}

bool tools_call(struct principal *who, struct span name, json_t *args, errand_cb *done, void *arg)
{
    const struct tool *tool = tools;
    while (!span_is(name, tool->name))
        if (++tool == tools + COUNT_OF(tools))
            return false;
    struct errand *errand = errand_new(who, args, done, arg);
    if (!check_arguments(errand, schema_of(tool))) {
        errand_fail(errand, " See the inputSchema of %s.", tool->name);
        return true;
    }
    tool->run(errand);
    return true;
}
