#include "kernel/code/launch.h"

#include "kernel/code/code.h"
#include "store/gadgets/gadgets.h"

struct launch {
    OP_HEADER;
    struct lease *lease;
    json_t *setup;
};

static void released(void *op, const struct fault *fault, json_t *value)
{
    op_end(op, op_note(op, NULL));
}

static void got_modules(void *arg, const struct fault *fault, struct snapshot *modules)
{
    struct launch *op = arg;
    if (op_note(op, fault)) {
        lease_release(op->lease, released, op);
        return;
    }
    json_object_set(op->setup, "files", modules->files);
    json_object_set_new(op->setup, "version", json_integer(modules->gadget->version));
    json_object_set_new(op->setup, "updated", json_integer(modules->gadget->updated));
    json_object_set(op->setup, "compiled", modules->compiled);
    value_op_finish(op, NULL, op->setup);
}

static void got_lease(void *arg, const struct fault *fault, json_t *setup)
{
    struct launch *op = arg;
    op->setup = pool_share(op->pool, setup);
    if (fault)
        op_end(op, fault);
    else
        store_get_snapshot(
            op->lease->gadget,
            &(struct snapshot_order){ .files.wants = code_is_server_module, .compiled = true },
            got_modules, op);
}

void launch_take(struct lease *lease, value_cb *done, void *arg)
{
    struct launch *op = value_op_new(sizeof *op, done, arg);
    op->lease = lease;
    lease_take(lease, got_lease, op);
}
