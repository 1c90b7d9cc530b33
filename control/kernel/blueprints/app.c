#include "kernel/blueprints/app.h"

#include <stdlib.h>

#include "kernel/blueprints/blueprints.h"
#include "kernel/gadgets/create.h"

struct app_visit {
    OP_HEADER;
    struct principal *who;
    const char *blueprint;
    char gadget[ID_SIZE];
};

static void created(void *arg, const struct fault *fault, json_t *id)
{
    struct app_visit *op = arg;
    if (fault)
        access_op_finish(op, fault, NULL);
    else
        gadget_open(op->who, span_of(op->gadget), access_op_finish, op);
}

static void got_version(void *arg, const struct fault *fault, json_t *version)
{
    struct app_visit *op = arg;
    void *required = json_object_iter(json_object_get(version, "bindings"));
    if (fault)
        access_op_finish(op, fault, NULL);
    else if (required)
        access_op_finish(
            op,
            FAULT(FAULT_INVALID,
                  "This app's blueprint needs the binding %s, so opening this address "
                  "cannot make a gadget of it. Make one from the blueprint %s instead, "
                  "and choose its resources.",
                  json_object_iter_key(required), op->blueprint),
            NULL);
    else
        gadget_ensure_from(op->who, op->gadget, version, created, op);
}

static void got_blueprint(void *arg, const struct fault *fault, json_t *record)
{
    struct app_visit *op = arg;
    if (fault && fault->code == FAULT_NOT_FOUND)
        access_op_finish(op,
                         FAULT(FAULT_NOT_FOUND,
                               "This app's blueprint, %s, is not installed or published here. "
                               "Whoever runs this server can add it.",
                               op->blueprint),
                         NULL);
    else if (fault)
        access_op_finish(op, fault, NULL);
    else
        blueprint_get_version(record, NULL, true, got_version, op);
}

static void got_gadget(void *arg, const struct fault *fault, struct access *access)
{
    struct app_visit *op = arg;
    if (fault_is(fault, CAUSE_NO_GADGET))
        blueprint_open(op->who, span_of(op->blueprint), got_blueprint, op);
    else
        access_op_finish(op, fault, access);
}

void app_open(struct principal *who, struct span blueprint, access_cb *done, void *arg)
{
    struct app_visit *op = access_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->blueprint = pool_span(op->pool, blueprint);

    /* Users find their data by this text: it can never change. */
    char hash[HASH_SIZE], *text = xasprintf("app:%s:%s", who->user, op->blueprint);
    id_hash(hash, span_of(text));
    free(text);
    memcpy(op->gadget, hash, ID_SIZE - 1);
    gadget_open(who, span_of(op->gadget), got_gadget, op);
}
