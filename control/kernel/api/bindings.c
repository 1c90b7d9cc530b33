/* A gadget's bindings, and their rules. */
#include "kernel/bindings/bindings.h"
#include "kernel/actions/kinds.h"
#include "kernel/actions/shapes.h"
#include "kernel/api/handlers.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/engine/change.h"
#include "kernel/manifests/registry.h"
#include "kernel/observers/observer.h"
#include "rpc/json.h"

enum { TYPES_TIMEOUT_MS = 30 * 1000 };

/* The owner sees the gadget without having passed for these, and a title is the service's word. */
static void list_got_ledger(void *call, const struct fault *fault, struct ledger *ledger)
{
    if (call_failed(call, fault))
        return;
    const struct principal *who = ((struct call *)call)->who;
    FOR_EACH (binding, *ledger_bindings(ledger)) {
        const struct source *source = ledger_source(ledger, binding->source);
        if (!source || !text_equal(who->user, ledger->gadget->owner) ||
            !source_is_held(ledger, source, INT64_MIN))
            continue;
        binding->title = binding->scope.resource->url;
        binding->snippet = NULL;
    }
    call_return_page(call, "bindings", shape_bindings(*ledger_bindings(ledger)), NULL);
}

void api_list_bindings(struct call *call, json_t *const argv[])
{
    struct wanted wanted = { .tables = WANT_SOURCES, .observer = call->who->user };
    change_run((struct change){ .gadget = call->self, .wanted = wanted }, list_got_ledger, call);
}

static void add_rule(json_t *rules, const struct binding *binding, const char *kind)
{
    json_array_append_new(rules,
                          json_pack("{sssssssb}", "binding", binding->name, "actionKind", kind,
                                    "label", kind_label(binding->scope.gatekeeper, kind), "on",
                                    texts_have(&binding->rules, kind)));
}

/* Those that the manifest declares, and any others that are on. */
static void add_rules(json_t *rules, const struct binding *binding)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(binding->scope.gatekeeper);
    struct action_kinds declared = { 0 };
    if (gatekeeper && !kinds_are_requests(&binding->scope))
        declared = gatekeeper->action_kinds;
    FOR_EACH (kind, declared)
        add_rule(rules, binding, kind->tag);
    FOR_EACH (kind, binding->rules)
        if (!ARRAY_FIND(declared, tag, kind))
            add_rule(rules, binding, kind);
}

static void rules_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    json_t *rules = json_array();
    bindings_sort(ledger_bindings(ledger));
    FOR_EACH (binding, *ledger_bindings(ledger))
        if (api_role(call) >= ROLE_BUILD || text_equal(binding->scope.user, call->who->user))
            add_rules(rules, binding);
    call_return_page(call, "rules", rules, NULL);
}

void api_list_rules(struct call *call, json_t *const argv[])
{
    change_run((struct change){ .gadget = call->self }, rules_got_ledger, call);
}

/* Otherwise it finishes the call. */
static bool is_name(struct call *call, const json_t *name)
{
    struct fault fault;
    return !call_failed(call, binding_check_name(value_span(name), &fault) ? NULL : &fault);
}

static void bound(void *call, const struct fault *fault, struct binding *binding)
{
    if (!call_failed(call, fault))
        call_return(call, shape_binding(binding));
}

void api_bind(struct call *call, json_t *const argv[])
{
    struct bind_order order =
        bind_order_of(json_string_value(argv[0]), value_span(argv[1]), argv[2]);
    if (is_name(call, argv[0]))
        binding_create(call->who, call->self, &order, bound, call);
}

/* It needs no verification, so it tells nothing of somebody else's resource. */
static void unbound(void *arg, const struct fault *fault, struct binding *binding)
{
    struct call *call = arg;
    if (fault || text_equal(binding->scope.user, call->who->user))
        bound(call, fault, binding);
    else
        call_return(call, json_pack("{ssssss}", "name", binding->name, "gatekeeper",
                                    binding->scope.gatekeeper, "user", binding->scope.user_name));
}

void api_unbind(struct call *call, json_t *const argv[])
{
    if (is_name(call, argv[0]))
        (api_role(call) >= ROLE_BUILD ? binding_remove : binding_withdraw)(
            call->who, call->self, json_string_value(argv[0]), unbound, call);
}

void api_withdraw_binding(struct call *call, json_t *const argv[])
{
    if (!id_valid(value_span(argv[0])))
        call_finish(call, &fault_no_gadget, NULL);
    else if (is_name(call, argv[1]))
        binding_withdraw(call->who, json_string_value(argv[0]), json_string_value(argv[1]), bound,
                         call);
}

static void types_answered(void *call, const struct fault *fault, json_t *text)
{
    static const struct fault wrong = { .code = FAULT_INVALID,
                                        .message = "The gatekeeper's types are not a string." };
    call_finish(call, fault || json_is_string(text) ? fault : &wrong, text);
}

static void types_got_binding(void *call, const struct fault *fault, struct binding *binding)
{
    if (!call_failed(call, fault))
        kernel.gatekeeper_call(binding, NULL, "getTypeScriptTypes", json_array(), TYPES_TIMEOUT_MS,
                               types_answered, call);
}

void api_get_binding_types(struct call *call, json_t *const argv[])
{
    binding_open(call->self, value_span(argv[0]), NULL, types_got_binding, call);
}
