#include <stdlib.h>

#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/bindings/bindings.h"
#include "kernel/core/kernel.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/registry.h"
#include "rpc/json.h"

enum { TYPES_TIMEOUT_MS = 30 * 1000 };

static int compare_names(const void *a, const void *b)
{
    return strcmp(record_string(*(json_t *const *)a, "name"),
                  record_string(*(json_t *const *)b, "name"));
}

/* An array of the records, by name. */
static json_t *read_bindings(struct ledger *ledger, json_t *input, struct fault *fault)
{
    json_t *all[BINDINGS_MAX], *sorted = json_array(), *binding;
    size_t count = 0;
    const char *name;
    json_object_foreach (ledger->bindings, name, binding)
        if (count < BINDINGS_MAX)
            all[count++] = binding;
    qsort(all, count, sizeof(json_t *), compare_names);
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, all[i]);
    return sorted;
}

/* Takes `items`. There are few enough for one page. */
static void finish_with_page(struct call *call, const struct fault *fault, const char *name,
                             json_t *items)
{
    json_t *page = json_pack("{sosn}", name, items, "cursor");
    call_finish(call, fault, page);
    json_decref(page);
}

static void list_got_bindings(void *call, const struct fault *fault, json_t *bindings)
{
    json_t *shapes = json_array(), *binding;
    size_t i;
    json_array_foreach (bindings, i, binding)
        json_array_append_new(shapes, shape_binding(binding));
    finish_with_page(call, fault, "bindings", shapes);
}

void api_list_bindings(struct call *call, json_t *const argv[])
{
    change_run(call->who, call->self, read_bindings, NULL, list_got_bindings, call);
}

static void add_rules(json_t *rules, const json_t *binding)
{
    const struct gatekeeper *gatekeeper =
        gatekeeper_find(span_of(record_string(binding, "gatekeeper")));
    size_t i;
    json_t *kind;
    json_array_foreach (gatekeeper ? json_object_get(gatekeeper->manifest, "actionKinds") : NULL, i,
                        kind) {
        const char *tag = record_string(kind, "tag");
        bool on = json_object_get(json_object_get(binding, "rules"), tag);
        json_array_append_new(rules, json_pack("{sssssssb}", "binding",
                                               record_string(binding, "name"), "actionKind", tag,
                                               "label", record_string(kind, "label"), "on", on));
    }
}

static void rules_got_bindings(void *call, const struct fault *fault, json_t *bindings)
{
    json_t *rules = json_array();
    for (size_t i = 0; i < json_array_size(bindings); i++)
        add_rules(rules, json_array_get(bindings, i));
    finish_with_page(call, fault, "rules", rules);
}

void api_list_rules(struct call *call, json_t *const argv[])
{
    change_run(call->who, call->self, read_bindings, NULL, rules_got_bindings, call);
}

/* Otherwise it finishes the call. */
static bool is_name(struct call *call, const json_t *name)
{
    struct fault fault;
    bool ok = binding_check_name(value_span(name), &fault);
    if (!ok)
        call_finish(call, &fault, NULL);
    return ok;
}

static void binding_changed(void *call, const struct fault *fault, json_t *binding)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        call_return(call, shape_binding(binding));
}

void api_bind(struct call *call, json_t *const argv[])
{
    if (is_name(call, argv[0]))
        binding_create(call->who, call->self, argv[0], argv[1], argv[2], binding_changed, call);
}

/* It needs no verification, so it tells nothing of somebody else's resource. */
static void binding_removed(void *arg, const struct fault *fault, json_t *binding)
{
    struct call *call = arg;
    if (fault || strcmp(record_string(binding, "user"), call->who->user) == 0)
        binding_changed(call, fault, binding);
    else
        call_return(call, json_pack("{ssssss}", "name", record_string(binding, "name"),
                                    "gatekeeper", record_string(binding, "gatekeeper"), "user",
                                    record_string(binding, "userName")));
}

void api_unbind(struct call *call, json_t *const argv[])
{
    if (is_name(call, argv[0]))
        binding_remove(call->who, call->self, argv[0], binding_removed, call);
}

static void types_answered(void *call, const struct fault *fault, json_t *text)
{
    static const struct fault wrong = { .code = FAULT_INVALID,
                                        .message = "The gatekeeper's types are not a string." };
    call_finish(call, fault || json_is_string(text) ? fault : &wrong, text);
}

static void types_got_binding(void *call, const struct fault *fault, json_t *binding)
{
    if (fault)
        call_finish(call, fault, NULL);
    else
        kernel.gatekeeper_call(binding, "getTypeScriptTypes", json_array(), TYPES_TIMEOUT_MS,
                               types_answered, call);
}

void api_get_binding_types(struct call *call, json_t *const argv[])
{
    binding_open(call->self, value_span(argv[0]), NULL, types_got_binding, call);
}
