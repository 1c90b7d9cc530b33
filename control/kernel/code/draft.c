#include "kernel/code/draft.h"

#include "kernel/code/code.h"
#include "kernel/core/text.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { DESCRIPTION_MAX = 16 * 1024, HINT_MAX = 1024, WORD_MAX = 64, PATTERN_MAX = 256 };

static const struct member {
    const char *name;
    size_t max;
    bool free_text; /* may be empty, or of several lines */
} members[] = {
    { "gatekeeper", WORD_MAX, false },
    { "kind", WORD_MAX, false },
    { "description", HINT_MAX, true },
    { "urlPattern", PATTERN_MAX, false },
};

static bool check_text(const json_t *value, const struct member *member, struct fault *fault)
{
    if (!json_is_string(value))
        fault_set(fault, FAULT_INVALID, "%s must be a string.", member->name);
    else if (json_string_length(value) > member->max)
        fault_set(fault, FAULT_LIMIT, "%s is limited to %zu bytes.", member->name, member->max);
    else
        return member->free_text || text_check(value_span(value), member->name, member->max, fault);
    return false;
}

static bool check_requirement(json_t *requirement, struct fault *fault)
{
    if (!json_object_get(requirement, "gatekeeper")) {
        fault_set(fault, FAULT_INVALID, "it must be an object that names a \"gatekeeper\".");
        return false;
    }
    const char *name;
    const json_t *value;
    json_object_foreach (requirement, name, value) {
        size_t i = 0;
        while (i < COUNT_OF(members) && strcmp(members[i].name, name) != 0)
            i++;
        if (i == COUNT_OF(members)) {
            fault_set(fault, FAULT_INVALID, "a requirement has no property \"%.100s\".", name);
            return false;
        }
        if (!check_text(value, &members[i], fault))
            return false;
    }
    return true;
}

bool draft_check_layer(json_t *layer, const char *where, struct fault *fault)
{
    static const struct member about = { "description", DESCRIPTION_MAX, true };
    json_t *description = json_object_get(layer, "description");
    json_t *bindings = json_object_get(layer, "bindings"), *requirement;
    struct fault cause;
    if (description && !check_text(description, &about, &cause)) {
        fault_set(fault, cause.code, "In %s, %s", where, cause.message);
        return false;
    }
    if (bindings && !value_is_record(bindings)) {
        fault_set(fault, FAULT_INVALID,
                  "In %s, bindings must be an object: {\"NAME\": {\"gatekeeper\": \"...\"}}.",
                  where);
        return false;
    }
    const char *name;
    json_object_foreach (bindings, name, requirement) {
        if (binding_check_name(span_of(name), &cause) &&
            (json_is_null(requirement) || check_requirement(requirement, &cause)))
            continue;
        fault_set(fault, cause.code, "In %s, the binding \"%.100s\" is wrong: %s", where, name,
                  cause.message);
        return false;
    }
    return true;
}

/* A null removes a requirement. One for the same gatekeeper keeps the description that it had. */
static void lay_requirement(json_t *bindings, const char *name, json_t *given)
{
    if (json_is_null(given)) {
        json_object_del(bindings, name);
        return;
    }
    const json_t *old = json_object_get(bindings, name);
    json_t *requirement = json_object();
    if (json_equal(json_object_get(old, "gatekeeper"), json_object_get(given, "gatekeeper")))
        json_object_set(requirement, "description", json_object_get(old, "description"));
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (json_string_length(json_object_get(given, members[i].name)))
            json_object_set(requirement, members[i].name, json_object_get(given, members[i].name));
    json_object_set_new(bindings, name, requirement);
}

static void lay(json_t *draft, json_t *layer)
{
    json_t *title = json_object_get(layer, "title"), *requirement;
    if (text_trim(value_span(title)).len)
        json_object_set(draft, "title", title);
    json_object_set(draft, "description", json_object_get(layer, "description"));
    const char *name;
    json_object_foreach (json_object_get(layer, "bindings"), name, requirement)
        lay_requirement(json_object_get(draft, "bindings"), name, requirement);
}

json_t *draft_make(json_t *files, json_t *under, json_t *over, struct fault *fault)
{
    json_t *title;
    if (!code_check(files, &title, fault))
        return NULL;
    json_decref(title);
    json_t *draft = json_pack("{sss{}sO}", "description", "", "bindings", "files", files);
    json_t *manifest = code_manifest(files);
    lay(draft, under);
    lay(draft, manifest);
    lay(draft, over);
    json_decref(manifest);
    title = code_title(value_span(json_object_get(draft, "title")), "A title", fault);
    json_object_set_new(draft, "title", title);
    if (title && json_object_size(json_object_get(draft, "bindings")) <= BINDINGS_MAX)
        return draft;
    if (title)
        fault_set(fault, FAULT_LIMIT, "A gadget can require %d bindings at most.", BINDINGS_MAX);
    json_decref(draft);
    return NULL;
}

json_t *draft_of_gadget(const struct snapshot *snapshot, const json_t *options, struct fault *fault)
{
    json_t *present = json_object();
    FOR_EACH (binding, snapshot->bindings)
        json_object_set_new(present, binding->name,
                            json_pack("{ssss}", "gatekeeper", binding->scope.gatekeeper, "kind",
                                      binding->scope.resource->kind));
    struct span title = value_span(json_object_get(options, "title"));
    json_t *over =
        json_pack("{sosO*so}", "title",
                  value_text(text_trim(title).len ? title : span_of(snapshot->gadget->title)),
                  "description", json_object_get(options, "description"), "bindings", present);
    json_t *draft = draft_make(snapshot->files, snapshot->gadget->origin, over, fault);
    json_decref(over);
    return draft;
}

json_t *draft_origin(const json_t *draft)
{
    json_t *manifest = code_manifest(json_object_get(draft, "files")), *origin = json_object();
    json_t *description = json_object_get(draft, "description");
    json_t *bindings = json_copy(json_object_get(draft, "bindings")), *stated;
    const char *name;
    json_object_foreach (json_object_get(manifest, "bindings"), name, stated)
        json_object_del(bindings, name);
    if (json_string_length(description) && !json_object_get(manifest, "description"))
        json_object_set(origin, "description", description);
    if (json_object_size(bindings))
        json_object_set(origin, "bindings", bindings);
    json_decref(bindings);
    json_decref(manifest);
    return origin;
}
