#include "kernel/bindings/bindings.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/accounts/resolve.h"
#include "kernel/actions/shapes.h"
#include "kernel/core/kernel.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/manifests/tools.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/sources.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/nodes/recall.h"

enum { BINDING_NAME_MAX = 64, DESCRIBE_TIMEOUT_MS = 60 * 1000 };

struct operation {
    struct principal *who;
    char gadget[ID_SIZE], id[ID_SIZE];
    json_t *binding, *options;
    value_cb *done;
    void *arg;
};

static struct operation *operation_new(struct principal *who, const char *gadget, value_cb *done,
                                       void *arg)
{
    struct operation *op = xmalloc(sizeof *op);
    *op = (struct operation){ .who = who, .done = done, .arg = arg };
    id_copy(op->gadget, gadget);
    return op;
}

static void operation_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    op->done(op->arg, fault, fault ? NULL : op->binding);
    json_decref(op->binding);
    json_decref(op->options);
    free(op);
}

static void open_got_record(void *arg, const struct fault *fault, json_t *binding)
{
    static const struct fault missing = { .code = FAULT_NOT_FOUND,
                                          .message = "There is no such binding." };
    struct operation *op = arg;
    if (binding && (!*op->id || strcmp(record_string(binding, "id"), op->id) == 0)) {
        op->binding = json_incref(binding);
        scope_verify(binding, operation_finish, op);
        return;
    }
    if (!fault && *op->id)
        kernel.gatekeepers_stop("id", op->id, "The binding has been removed.");
    operation_finish(op, fault ? fault : &missing, NULL);
}

void binding_open(const char *gadget, struct span name, const char *id, value_cb *done, void *arg)
{
    struct operation *op = operation_new(NULL, gadget, done, arg);
    id_copy(op->id, id ? id : "");
    ledger_get_binding(gadget, name, open_got_record, op);
}

bool binding_check_name(struct span name, struct fault *fault)
{
    bool ok = name.len && name.len <= BINDING_NAME_MAX && isalpha((unsigned char)name.data[0]);
    for (size_t i = 0; ok && i < name.len; i++)
        ok = isalnum((unsigned char)name.data[i]) || name.data[i] == '_';
    if (!ok)
        fault_set(fault, FAULT_INVALID,
                  "A binding's name is a letter, then letters, digits and underscores; %d at most.",
                  BINDING_NAME_MAX);
    return ok;
}

static void changed(void *arg, const struct fault *fault, json_t *result)
{
    struct operation *op = arg;
    if (!fault) {
        json_decref(op->binding);
        op->binding = json_incref(json_object_get(result, "binding"));
        kernel.bindings_changed(op->gadget, json_object_get(result, "names"));
    }
    if (!fault || fault->code == FAULT_UNAVAILABLE)
        recall(RECALL_GADGET, json_pack("{ss}", "gadget", op->gadget), fault, NULL,
               operation_finish, op);
    else
        operation_finish(op, fault, NULL);
}

/* Describing can be slow, and access may have ended meanwhile. */
static void create_reopened(void *arg, const struct fault *fault, json_t *record)
{
    static const struct fault lowered = { .code = FAULT_DENIED,
                                          .message = "You can no longer change this gadget." };
    struct operation *op = arg;
    if (fault || role_of(record) < ROLE_BUILD)
        operation_finish(op, fault ? fault : &lowered, NULL);
    else
        aftermath_run(op->who, op->gadget, sources_bind,
                      json_pack("{sOso}", "binding", op->binding, "wanted", sources_wanted(NULL)),
                      changed, op);
}

static void create_described(void *arg, const struct fault *fault, json_t *description)
{
    static const char *const members[] = { "title", "snippet", "tsType" };
    struct operation *op = arg;
    if (fault) {
        operation_finish(op, fault, NULL);
        return;
    }
    /* The gatekeeper that described it still holds the old one, and must not gain an id. */
    json_t *binding = json_copy(op->binding);
    id_generate(op->id, sizeof op->id);
    json_object_set_new(binding, "id", json_string(op->id));
    json_object_set_new(binding, "created", json_integer(clock_now()));
    json_object_set_new(binding, "rules", json_object());
    json_object_set(binding, "title", json_object_get(json_object_get(binding, "resource"), "url"));
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(binding, members[i],
                            shape_line(json_object_get(description, members[i])));
    json_decref(op->binding);
    op->binding = binding;
    gadget_open(op->who, span_of(op->gadget), create_reopened, op);
}

static void create_resolved(void *arg, const struct fault *fault, json_t *scope)
{
    struct operation *op = arg;
    struct fault own;
    if (fault || !tools_choose(scope, op->options, &own)) {
        operation_finish(op, fault ? fault : &own, NULL);
        return;
    }
    json_object_update(op->binding, scope);
    kernel.gatekeeper_call(op->binding, "describe", json_array(), DESCRIBE_TIMEOUT_MS,
                           create_described, op);
}

void binding_create(struct principal *who, const char *gadget, json_t *name, json_t *url,
                    json_t *options, value_cb *done, void *arg)
{
    struct operation *op = operation_new(who, gadget, done, arg);
    op->binding = json_pack("{sssOss}", "gadget", gadget, "name", name, "userName", who->name);
    json_object_set(op->binding, "provided", json_object_get(options, "provided"));
    op->options = json_incref(options);
    scope_resolve(who, value_span(url), tools_gatekeeper(options),
                  value_span(json_object_get(options, "account")), create_resolved, op);
}

void binding_stop(const json_t *binding)
{
    char *reason = xasprintf("The binding %s has been removed.", record_string(binding, "name"));
    kernel.gatekeepers_stop("id", record_string(binding, "id"), reason);
    free(reason);
}

static void removed(void *arg, const struct fault *fault, json_t *result)
{
    if (!fault)
        binding_stop(json_object_get(result, "binding"));
    changed(arg, fault, result);
}

void binding_remove(struct principal *who, const char *gadget, json_t *name, value_cb *done,
                    void *arg)
{
    aftermath_run(who, gadget, sources_unbind,
                  json_pack("{sOs{sb}}", "name", name, "wanted", "sources", true), removed,
                  operation_new(who, gadget, done, arg));
}
