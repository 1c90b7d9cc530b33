#include "kernel/actions/shapes.h"

#include "base/utf8.h"
#include "kernel/actions/journal.h"
#include "kernel/core/text.h"
#include "rpc/json.h"
#include "store/redis/query.h"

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

bool shape_measure(json_t *value, const char *what, size_t *size, struct fault *fault)
{
    if (!is_plain(value)) {
        fault_set(fault, FAULT_INVALID, "%s must be plain JSON.", what);
        return false;
    }
    size_t total = *size + json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    if (total > ACTION_BYTES_MAX) {
        fault_set(fault, FAULT_LIMIT, "%s is over the size limit of %d MiB.", what,
                  ACTION_BYTES_MAX >> 20);
        return false;
    }
    *size = total;
    return true;
}

json_t *shape_line(const json_t *text)
{
    struct span whole = value_span(text), cut = utf8_prefix(whole, TITLE_BYTES_MAX);
    struct buf line = { 0 };
    for (size_t i = 0; i < cut.len; i++) {
        bool control = (unsigned char)cut.data[i] < ' ' || cut.data[i] == 0x7f;
        buf_put(&line, control ? " " : cut.data + i, 1);
    }
    if (cut.len < whole.len)
        buf_put_text(&line, "...");
    struct span trimmed = text_trim(span_of(buf_cstring(&line)));
    json_t *value = trimmed.len ? value_text(trimmed) : NULL;
    buf_free(&line);
    return value;
}

/* `names` ends with NULL. */
static json_t *pick(const json_t *record, const char *const names[])
{
    json_t *picked = json_object();
    for (; *names; names++)
        json_object_set(picked, *names, json_object_get(record, *names));
    json_object_set_new(picked, "created", value_date(record_integer(record, "created")));
    return picked;
}

json_t *shape_for_gatekeeper(const json_t *action)
{
    json_t *shape =
        pick(action, (const char *const[]){ "id", "state", "title", "data", "result", NULL });
    /* To the service, a revert whose outcome nobody knows leaves an applied action. */
    if (json_object_get(action, "reverting"))
        json_object_set_new(shape, "state", json_string("applied"));
    return shape;
}

json_t *shape_for_person(const json_t *action, bool waiting)
{
    json_t *shape =
        pick(action,
             (const char *const[]){ "id", "title", "state", "binding", "gatekeeper", "description",
                                    "dependsOn", "actionKind", "autoApprovable", "error", "message",
                                    "revertible", "reverting", "agent", "agentsPresent", NULL });
    json_object_set(shape, "user", json_object_get(action, "userName"));
    if (!waiting && strcmp(record_string(action, "state"), "pending") == 0)
        json_object_set_new(shape, "approved", json_true());
    if (json_object_get(action, "finished"))
        json_object_set_new(shape, "finished", value_date(record_integer(action, "finished")));
    json_object_set_new(shape, "requests", plan_shown(json_object_get(action, "requests")));
    json_object_set_new(shape, "revertRequests",
                        plan_shown(json_object_get(action, "revertRequests")));
    return shape;
}

json_t *shape_hidden(const json_t *action)
{
    json_t *shape = pick(
        action, (const char *const[]){ "id", "state", "binding", "gatekeeper", "agent", NULL });
    json_object_set(shape, "user", json_object_get(action, "userName"));
    json_object_update_new(shape, json_pack("{sssss[]s[]sb}", "title",
                                            "Hidden until your access is verified", "description",
                                            "", "requests", "revertRequests", "hidden", true));
    return shape;
}

json_t *shape_binding(const json_t *binding)
{
    json_t *shape = pick(binding, (const char *const[]){ "name", "gatekeeper", "account", "title",
                                                         "snippet", "tsType", NULL });
    const json_t *resource = json_object_get(binding, "resource");
    json_object_set(shape, "url", json_object_get(resource, "url"));
    json_object_set(shape, "tools", json_object_get(resource, "tools"));
    json_object_set(shape, "kind", json_object_get(resource, "kind"));
    json_object_set(shape, "user", json_object_get(binding, "userName"));
    return shape;
}
