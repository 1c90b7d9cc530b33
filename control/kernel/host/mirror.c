/*
 * syncOpenActions(): a gatekeeper's actor keeps a copy of the actions that it simulates, and is
 * told only how they differ from that, a page at a time. gatekeepers/host/open-actions.ts is the
 * other end.
 */
#include <stdlib.h>

#include "kernel/actions/shapes.h"
#include "kernel/engine/change.h"
#include "kernel/engine/turns.h"
#include "kernel/host/host.h"

enum { PAGE_ACTIONS = 100, PAGE_BYTES = 512 * 1024 };

struct syncing {
    struct call *call;
    struct told *told; /* as it will be after this answer */
    size_t told_count;
    struct ids opened;
    json_t *closed;
    bool more;
};

static bool is_simulated(const struct action *action, const struct binding *binding)
{
    return !action->reverting && (action->state == ACTION_PENDING || action_is_stuck(action)) &&
           text_equal(action->binding_id, binding->id);
}

static void sync_loaded(void *arg, const struct fault *fault, struct action_list *loaded)
{
    struct syncing *op = arg;
    struct host *host = op->call->self;
    host->telling = false;
    if (call_failed(op->call, fault))
        return;
    json_t *opened = json_array();
    for (size_t i = 0, at = 0; loaded && i < loaded->all.count; i++) {
        const struct action *action = loaded->all.at[i];
        while (at + 1 < op->told_count && op->told[at].id != action->id)
            at++;
        /* One that has changed meanwhile is told of again. */
        op->told[at].state = action->reverting ? ACTION_APPLIED : action->state;
        if (is_simulated(action, host->binding))
            json_array_append_new(opened, shape_for_gatekeeper(action));
        else
            json_array_append_new(op->closed, json_integer(action->id));
    }
    free(host->told);
    host->told = xmalloc((op->told_count + 1) * sizeof *op->told);
    host->told_count = op->told_count;
    memcpy(host->told, op->told, op->told_count * sizeof *op->told);
    call_return(op->call,
                json_pack("{sosOsb}", "opened", opened, "closed", op->closed, "more", op->more));
}

static void sync_got_ledger(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct syncing *op = arg;
    const struct host *host = op->call->self;
    if (fault) {
        sync_loaded(op, fault, NULL);
        return;
    }
    const struct actions *open = ledger_peek_actions(ledger);
    size_t old = 0;
    int64_t bytes = 0;
    op->told = pool_alloc(op->call->pool, (open->count + 1) * sizeof *op->told);
    FOR_EACH (action, *open) {
        if (!is_simulated(action, host->binding))
            continue;
        for (; old < host->told_count && host->told[old].id < action->id; old++)
            json_array_append_new(op->closed, json_integer(host->told[old].id));
        struct told told = { .id = action->id };
        if (old < host->told_count && host->told[old].id == action->id)
            told = host->told[old++];
        op->told[op->told_count++] = told;
        if (told.state == action->state)
            continue;
        op->more = op->opened.count == PAGE_ACTIONS || bytes >= PAGE_BYTES;
        if (op->more)
            continue;
        op->opened.at[op->opened.count++] = action->id;
        bytes += action->size;
    }
    for (; old < host->told_count; old++)
        json_array_append_new(op->closed, json_integer(host->told[old].id));
    if (op->opened.count)
        ledger_load_actions(ledger->gadget->id, op->opened, 1U << PART_DATA, sync_loaded, op);
    else
        sync_loaded(op, NULL, NULL);
}

void host_sync_open_actions(struct call *call, json_t *const argv[])
{
    struct host *host = call->self;
    if (host->telling) {
        call_finish(call, FAULT(FAULT_INVALID, "One syncOpenActions() can be out at a time."),
                    NULL);
        return;
    }
    if (!host->binding->id) {
        call_return(call, json_pack("{s[]s[]sb}", "opened", "closed", "more", false));
        return;
    }
    host->telling = true;
    host->told_count = json_is_true(argv[0]) ? 0 : host->told_count;
    change_run((struct change){ .gadget = host->binding->gadget }, sync_got_ledger,
               POOL_NEW(call->pool, struct syncing, call,
                        .opened.at = pool_alloc(call->pool, PAGE_ACTIONS * sizeof(int64_t)),
                        .closed = pool_take(call->pool, json_array())));
}
