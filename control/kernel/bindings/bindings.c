#include "kernel/bindings/bindings.h"

#include "kernel/accounts/resolve.h"
#include "kernel/actions/action.h"
#include "kernel/actions/queue.h"
#include "kernel/calls/method.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/sources.h"
#include "kernel/sharing/access.h"
#include "store/nodes/recall.h"

enum { DESCRIBE_TIMEOUT_MS = 60 * 1000 };

struct job {
    OP_HEADER;
    struct principal *who;
    const char *gadget, *id;
    struct bind_order order;
    struct binding *binding;
    struct binding *result; /* what the rule gave */
    bool only_own;
};

static struct job *job_new(struct principal *who, const char *gadget, binding_cb *done, void *arg)
{
    struct job *op = binding_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->gadget = pool_text(op->pool, gadget);
    return op;
}

static void job_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    binding_op_finish(op, fault, op->binding);
}

static void open_got_binding(void *arg, const struct fault *fault, struct binding *binding)
{
    struct job *op = arg;
    if (binding && (!op->id || text_equal(binding->id, op->id))) {
        op->binding = KEEP(op, binding);
        scope_verify(&binding->scope, job_finish, op);
        return;
    }
    if (!fault && op->id)
        kernel.gatekeepers_stop(BY_BINDING, op->id, "The binding has been removed.");
    op_end(op, fault ? fault : FAULT(FAULT_NOT_FOUND, "There is no such binding."));
}

void binding_open(const char *gadget, struct span name, const char *id, binding_cb *done, void *arg)
{
    struct job *op = job_new(NULL, gadget, done, arg);
    op->id = pool_text(op->pool, id);
    ledger_get_binding(gadget, name, open_got_binding, op);
}

static void changed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct job *op = arg;
    if (!fault) {
        op->binding = record_copy(op->pool, &op->result->record);
        kernel.bindings_changed(op->gadget, ledger_binding_names(ledger));
    }
    if (!fault || fault->code == FAULT_UNAVAILABLE)
        recall(RECALL_GADGET, json_pack("{ss}", "gadget", op->gadget), fault, NULL, job_finish, op);
    else
        op_end(op, fault);
}

static bool rule_bind(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct job *op = arg;
    op->result = sources_bind(ledger, op->binding, fault);
    return op->result != NULL;
}

/* Describing can be slow, and access may have ended meanwhile. */
static void create_reopened(void *arg, const struct fault *fault, struct access *access)
{
    struct job *op = arg;
    if (fault || access->role < ROLE_BUILD)
        op_end(op, fault ? fault : FAULT(FAULT_DENIED, "You can no longer change this gadget."));
    else
        aftermath_run_narrowing(
            (struct change){ op->who, op->gadget, rule_bind, .wanted.tables = WANT_OBSERVED },
            changed, op);
}

static void create_described(void *arg, const struct fault *fault, json_t *description)
{
    struct job *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    struct binding *binding = op->binding;
    const char *title = text_line(op->pool, option_span(description, "title"));
    binding->id = id_new(op->pool, ID_SIZE);
    binding->created = clock_now();
    binding->title = title ? title : binding->scope.resource->url;
    binding->snippet = text_line(op->pool, option_span(description, "snippet"));
    binding->ts_type = text_line(op->pool, option_span(description, "tsType"));
    gadget_open(op->who, span_of(op->gadget), create_reopened, op);
}

static void create_resolved(void *arg, const struct fault *fault, struct binding *binding)
{
    struct job *op = arg;
    struct fault own;
    if (fault || !tools_choose(&binding->scope, &op->order.tools, &own)) {
        op_end(op, fault ? fault : &own);
        return;
    }
    op->binding = KEEP(op, binding);
    binding->gadget = op->gadget;
    binding->name = op->order.name;
    binding->provided = op->order.provided;
    kernel.gatekeeper_call(binding, NULL, "describe", json_array(), DESCRIBE_TIMEOUT_MS,
                           create_described, op);
}

struct bind_order bind_order_of(const char *name, struct span url, const json_t *options)
{
    return (struct bind_order){
        name, url, option_span(options, "gatekeeper"), option_span(options, "account"),
        .tools = { json_object_get(options, "tools"), json_object_get(options, "readOnly") }
    };
}

void binding_create(struct principal *who, const char *gadget, const struct bind_order *order,
                    binding_cb *done, void *arg)
{
    struct job *op = job_new(who, gadget, done, arg);
    op->order = *order;
    scope_resolve(who, order->url, tools_gatekeeper(order->gatekeeper, &order->tools),
                  order->account, create_resolved, op);
}

static bool rule_unbind(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct job *op = arg;
    if (!queue_find_binding(ledger, op->order.name, !op->only_own, fault))
        return false;
    op->result = sources_unbind(ledger, op->order.name, fault);
    FOR_EACH (action, ledger->tables.closed)
        if (action->state == ACTION_REJECTED)
            action->rejected_by = action_decider(ledger, op->who);
    return op->result != NULL;
}

static void removed(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct job *op = arg;
    if (!fault)
        binding_stop(op->result);
    /* Someone with no role is not told whether the gadget exists. */
    if (fault && fault->code == FAULT_NOT_FOUND && op->only_own)
        op_end(op,
               FAULT(FAULT_NOT_FOUND, "You have no binding %s in this gadget.", op->order.name));
    else
        changed(op, fault, ledger);
}

static void remove_named(struct job *op, const char *name)
{
    op->order.name = pool_text(op->pool, name);
    change_run((struct change){ op->who, op->gadget, rule_unbind, .wanted.tables = WANT_SOURCES },
               removed, op);
}

void binding_remove(struct principal *who, const char *gadget, const char *name, binding_cb *done,
                    void *arg)
{
    remove_named(job_new(who, gadget, done, arg), name);
}

void binding_withdraw(struct principal *who, const char *gadget, const char *name, binding_cb *done,
                      void *arg)
{
    struct job *op = job_new(who, gadget, done, arg);
    op->only_own = true;
    remove_named(op, name);
}
