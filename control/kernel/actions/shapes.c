#include "kernel/actions/shapes.h"

#include "kernel/actions/journal.h"
#include "kernel/actions/kinds.h"
#include "rpc/json.h"

static bool is_plain(json_t *value)
{
    bool plain = !json_is_object(value) || value_is_record(value);
    for (size_t i = 0; plain && i < json_array_size(value); i++)
        plain = is_plain(json_array_get(value, i));
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member)
        plain = plain && is_plain(member);
    return plain;
}

bool shape_measure(json_t *value, const char *what, int64_t *size, struct fault *fault)
{
    bool plain = is_plain(value);
    struct buf text = { 0 };
    value_print(&text, value);
    size_t more = text.len;
    buf_free(&text);
    json_decref(value);
    if (!plain)
        return REFUSE(fault, FAULT_INVALID, "%s must be plain JSON.", what);
    if ((size_t)*size + more > ACTION_BYTES_MAX)
        return REFUSE(fault, FAULT_LIMIT, "%s is over the size limit of %d MiB.", what,
                      ACTION_BYTES_MAX >> 20);
    *size += (int64_t)more;
    return true;
}

/* For a member that is either true or left out. */
static json_t *flag(bool set)
{
    return set ? json_true() : NULL;
}

json_t *shape_for_gatekeeper(const struct action *action)
{
    /* To the service, a revert whose outcome nobody knows leaves an applied action. */
    enum action_state state = action->reverting ? ACTION_APPLIED : action->state;
    return json_pack(
        "{sIsssssO*sO*so}", "id", (json_int_t)action->id, "state", action_state_names[state],
        "title", action->title, "data", action->data ? action->data->data : NULL, "result",
        action->outcome ? action->outcome->result : NULL, "created", value_date(action->created));
}

static json_t *shape_of(const struct action *action, const char *title, bool waiting)
{
    return json_pack("{sIssssssssss*sossso*so*so*}", "id", (json_int_t)action->id, "title", title,
                     "state", action_state_names[action->state], "binding", action->binding,
                     "gatekeeper", action->gatekeeper, "agent", action->agent, "created",
                     value_date(action->created), "user", action->user_name, "approved",
                     flag(!waiting && action->state == ACTION_PENDING), "sending",
                     flag(action->claim != NULL), "reverting", flag(action->reverting));
}

static void put_decider(json_t *shape, const char *name, const struct action *action,
                        const struct decider *decider)
{
    if (!decider)
        return;
    const char *label = decider->rule ? kind_label(action->gatekeeper, decider->rule) : NULL;
    json_object_set_new(shape, name,
                        json_pack("{ssss*so*}", "user", decider->user, "rule", label, "operator",
                                  flag(decider->by_operator)));
}

json_t *shape_for_person(const struct action *action, bool waiting)
{
    json_t *shape = shape_of(action, action->title, waiting),
           *needs = action->depends_on.at ? json_array() : NULL;
    for (size_t i = 0; action->depends_on.at && i < action->depends_on.count; i++)
        json_array_append_new(needs, json_integer(action->depends_on.at[i]));
    const struct proposal *proposal = action->proposal;
    bool undoable = action->outcome && (action->revertible || action->state == ACTION_REVERTED);
    json_object_update_new(
        shape, json_pack("{sO*so*ss*so*ss*so*ss*so*sO*so*so*so*}", "description",
                         proposal ? proposal->description : NULL, "dependsOn", needs, "actionKind",
                         action->kind, "autoApprovable", flag(action->auto_approvable), "error",
                         action->error, "status",
                         action->error && action->status ? json_integer(action->status) : NULL,
                         "message", action->message, "revertible", flag(action->revertible),
                         "agentsPresent", action->agents_present, "finished",
                         action->finished ? value_date(action->finished) : NULL, "requests",
                         proposal ? plan_shown(&proposal->requests) : NULL, "revertRequests",
                         undoable ? plan_shown(&action->outcome->revert_requests) : NULL));
    json_object_set(shape, "causedBy", action->caused_by);
    put_decider(shape, "approvedBy", action, action->approved_by);
    put_decider(shape, "rejectedBy", action, action->rejected_by);
    put_decider(shape, "retriedBy", action, action->retried_by);
    if (action->reverting || action->state == ACTION_REVERTED)
        put_decider(shape, "revertedBy", action, action->reverted_by);
    return shape;
}

json_t *shape_hidden(const struct action *action, bool waiting)
{
    json_t *shape = shape_of(action, "Hidden until your access is verified", waiting);
    json_object_update_new(shape, json_pack("{sss[]s[]sb}", "description", "", "requests",
                                            "revertRequests", "hidden", true));
    return shape;
}

json_t *shape_binding(const struct binding *binding)
{
    const struct scope *scope = &binding->scope;
    return json_pack("{ssssss?ss*ss*ss*sosssO*ssssso*}", "name", binding->name, "gatekeeper",
                     scope->gatekeeper, "account", scope->account, "title", binding->title,
                     "snippet", binding->snippet, "tsType", binding->ts_type, "created",
                     value_date(binding->created), "url", scope->resource->url, "tools",
                     scope->resource->tools, "kind", scope->resource->kind, "user",
                     scope->user_name, "requestRules", flag(kinds_are_requests(scope)));
}

json_t *shape_bindings(struct bindings bindings)
{
    json_t *shapes = json_array();
    bindings_sort(&bindings);
    FOR_EACH (binding, bindings)
        json_array_append_new(shapes, shape_binding(binding));
    return shapes;
}
