/*
 * Every URL is matched to its requirement before anything is written. What can then still fail is
 * an introduction itself, and that deletes the gadget again.
 */
#include "kernel/blueprints/create.h"

#include <stdlib.h>

#include "kernel/accounts/resolve.h"
#include "kernel/bindings/bindings.h"
#include "kernel/calls/method.h"
#include "kernel/calls/types.h"
#include "kernel/code/code.h"
#include "kernel/core/text.h"
#include "kernel/gadgets/create.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/manifests/registry.h"
#include "rpc/json.h"
#include "store/redis/query.h"

/* A requirement, and what was given for it. */
struct want {
    struct bind_order order;
    const char *kind; /* or empty, for any */
};
ARRAY(wants, struct want);

struct creation {
    OP_HEADER;
    struct principal *who;
    json_t *draft;
    struct wants wants;
    size_t at; /* in `wants`, which is gone through twice */
    json_t *id;
    struct fault fault;
};

static const struct fault *blame_binding(struct creation *op, const struct fault *cause)
{
    return fault_set(&op->fault, cause->code, "The binding %s cannot be made: %s",
                     op->wants.at[op->at]->order.name, cause->message);
}

static void undone(void *arg, const struct fault *fault, json_t *value)
{
    struct creation *op = arg;
    if (fault && fault->code != FAULT_NOT_FOUND)
        fault = FAULT(fault->code, "%.400s The unfinished gadget %s may remain; delete it.",
                      op->fault.message, json_string_value(op->id));
    else
        fault = &op->fault;
    op_end(op, fault);
}

static binding_cb bound;

static void bind_next(struct creation *op)
{
    if (op->at < op->wants.count)
        binding_create(op->who, json_string_value(op->id), &op->wants.at[op->at]->order, bound, op);
    else
        value_op_finish(op, NULL, op->id);
}

static void bound(void *arg, const struct fault *fault, struct binding *binding)
{
    struct creation *op = arg;
    if (fault) {
        blame_binding(op, fault);
        gadget_delete(op->who, json_string_value(op->id), undone, op);
        return;
    }
    op->at++;
    bind_next(op);
}

static void created(void *arg, const struct fault *fault, json_t *id)
{
    struct creation *op = arg;
    op->id = pool_share(op->pool, id);
    op->at = 0;
    if (fault)
        op_end(op, fault);
    else
        bind_next(op);
}

static binding_cb resolved;

static void resolve_next(struct creation *op)
{
    const struct bind_order *order = op->at < op->wants.count ? &op->wants.at[op->at]->order : NULL;
    if (order)
        scope_resolve(op->who, order->url, order->gatekeeper, order->account, resolved, op);
    else
        gadget_create_from(op->who, op->draft, created, op);
}

static void resolved(void *arg, const struct fault *fault, struct binding *binding)
{
    struct creation *op = arg;
    const char *required = op->wants.at[op->at]->kind;
    const char *kind = fault ? "" : binding->scope.resource->kind;
    struct fault wrong;
    if (!fault && *required && strcmp(required, kind) != 0)
        fault = fault_set(&wrong, FAULT_INVALID,
                          "It must be of the kind \"%s\", and that URL is of the kind \"%s\".",
                          required, kind);
    if (fault) {
        op_end(op, blame_binding(op, fault));
        return;
    }
    op->at++;
    resolve_next(op);
}

static bool add_want(struct creation *op, const char *name, json_t *requirement, json_t *given)
{
    const struct param shape[] = {
        REQUIRED(name, RECORD(REQUIRED("url", &type_text), OPTIONAL("account", &type_text),
                              OPTIONAL("tools", &type_texts), OPTIONAL("readOnly", &type_texts))),
        { 0 },
    };
    const char *gatekeeper = record_string(requirement, "gatekeeper");
    const char *kind = record_string(requirement, "kind");
    if (!gatekeeper_named(gatekeeper)) {
        fault_set(&op->fault, FAULT_INVALID,
                  "The binding %s needs the gatekeeper %s, which is not installed here.", name,
                  gatekeeper);
        return false;
    }
    if (!given || json_is_null(given)) {
        fault_set(&op->fault, FAULT_INVALID,
                  "The binding %s is missing: give the URL of a resource of %s%s%s.", name,
                  gatekeeper, *kind ? ", of the kind " : "", kind);
        return false;
    }
    json_t *args =
        json_is_string(given) ? json_pack("[{sO}]", "url", given) : json_pack("[O]", given);
    if (!types_check("createGadget", shape, pool_take(op->pool, args), &op->fault))
        return false;
    const json_t *options = json_array_get(args, 0);
    struct want *want = POOL_NEW(op->pool, struct want,
                                 bind_order_of(name, option_span(options, "url"), options), kind);
    want->order.gatekeeper = span_of(gatekeeper);
    ARRAY_ADD(op->pool, op->wants, want);
    return true;
}

static bool read_options(struct creation *op, json_t *options)
{
    json_t *required = json_object_get(op->draft, "bindings"), *value;
    json_t *given = json_object_get(options, "bindings");
    const char *name;
    /* An agent asks for each binding once it has the gadget. */
    if (op->who->kind == PRINCIPAL_AGENT && json_object_size(given)) {
        fault_set(&op->fault, FAULT_DENIED,
                  "An agent cannot bind; it can request an introduction.");
        return false;
    }
    if (op->who->kind == PRINCIPAL_AGENT)
        required = NULL;
    json_object_foreach (given, name, value) {
        if (json_object_get(required, name))
            continue;
        fault_set(&op->fault, FAULT_INVALID, "The blueprint has no binding called %.100s.", name);
        return false;
    }
    json_object_foreach (required, name, value)
        if (!add_want(op, name, value, json_object_get(given, name)))
            return false;
    struct span title = text_trim(value_span(json_object_get(options, "title")));
    return !title.len ||
           json_object_set_new(op->draft, "title", code_title(title, "A title", &op->fault)) == 0;
}

void blueprint_create_gadget(struct principal *who, json_t *version, json_t *options,
                             value_cb *done, void *arg)
{
    struct creation *op = value_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->draft = pool_take(op->pool, json_copy(version));
    if (read_options(op, options))
        resolve_next(op);
    else
        op_end(op, &op->fault);
}
