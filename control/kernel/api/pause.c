/* AdminApi: keeping a gadget stopped. Its record says so, and each start of it reads that. */
#include "kernel/api/handlers.h"
#include "kernel/api/running.h"
#include "kernel/engine/change.h"
#include "rpc/json.h"
#include "store/gadgets/paused.h"
#include "store/nodes/changes.h"
#include "store/nodes/recall.h"
#include "store/storage/alarms.h"

struct pausing {
    struct call *call;
    const char *id;
    int64_t time; /* of the pause that begins, or has ended */
};

static struct pausing *pausing_new(struct call *call)
{
    if (id_valid(value_span(call->argv[0])))
        return POOL_NEW(call->pool, struct pausing, call, .id = json_string_value(call->argv[0]));
    call_finish(call, &fault_no_gadget, NULL);
    return NULL;
}

static void pausing_tell(const struct pausing *op, const struct ledger *ledger)
{
    changes_tell_gadget(op->id, CHANGED_METADATA);
    changes_tell_user(ledger->gadget->owner, CHANGED_GADGETS);
}

static bool rule_pause(struct ledger *ledger, void *arg, struct fault *fault)
{
    const struct pausing *op = arg;
    struct gadget *gadget = ledger->gadget;
    if (gadget->paused)
        return true;
    gadget->paused = op->time;
    gadget->paused_by = pool_text(ledger->pool, op->call->who->name);
    ledger_log(ledger, (struct event){ .name = "gadget.pause", .title = gadget->title });
    return true;
}

/* After a fault it may still have been stored, and if Redis is full the gadget is at least stopped.
 */
static void pause_stored(void *arg, const struct fault *fault, struct ledger *ledger)
{
    const struct pausing *op = arg;
    const char *by = fault ? NULL : ledger->gadget->paused_by;
    bus_publish(TOPIC_STOP, json_pack("{ssss*}", "gadget", op->id, "pausedBy", by));
    if (!fault)
        pausing_tell(op, ledger);
    recall(RECALL_GADGET, json_pack("{ss}", "gadget", op->id), fault, NULL, call_finish, op->call);
}

static void pause_hinted(void *arg, const struct fault *fault, json_t *value)
{
    struct pausing *op = arg;
    if (fault)
        pause_stored(op, fault, NULL);
    else
        change_run((struct change){ op->call->who, op->id, .rule = rule_pause }, pause_stored, op);
}

static void pause_got_record(void *arg, const struct fault *fault, struct gadget *gadget)
{
    struct pausing *op = arg;
    if (!gadget || gadget->is_agent) {
        call_finish(op->call, fault ? fault : &fault_no_gadget, NULL);
        return;
    }
    op->time = gadget->paused ? gadget->paused : clock_now();
    struct query query = { 0 };
    paused_add_hint(&query, op->id, op->time);
    store_make_room();
    store_ask(&query, NULL, pause_hinted, op);
}

void api_pause_gadget(struct call *call, json_t *const argv[])
{
    struct pausing *op = pausing_new(call);
    if (op)
        store_get_gadget(op->id, pause_got_record, op);
}

static bool rule_resume(struct ledger *ledger, void *arg, struct fault *fault)
{
    struct pausing *op = arg;
    struct gadget *gadget = ledger->gadget;
    op->time = gadget->paused;
    gadget->paused = 0;
    gadget->paused_by = NULL;
    if (op->time)
        ledger_log(ledger, (struct event){ .name = "gadget.resume", .title = gadget->title });
    return true;
}

static void resume_stored(void *arg, const struct fault *fault, struct ledger *ledger)
{
    const struct pausing *op = arg;
    alarms_release(op->id);
    if (call_failed(op->call, fault))
        return;
    pausing_tell(op, ledger);
    struct query query = { 0 };
    paused_add_removal(&query, op->id, op->time);
    store_ask(&query, NULL, call_finish, op->call);
}

void api_resume_gadget(struct call *call, json_t *const argv[])
{
    struct pausing *op = pausing_new(call);
    if (op)
        change_run((struct change){ call->who, op->id, .rule = rule_resume }, resume_stored, op);
}

static void list_got_page(void *call, const struct fault *fault, struct gadget_page *page)
{
    if (call_failed(call, fault))
        return;
    json_t *rows = json_array();
    FOR_EACH (gadget, page->gadgets)
        json_array_append_new(rows, json_pack("{sssssssoss}", "id", gadget->id, "title",
                                              gadget->title, "owner", gadget->owner_name, "paused",
                                              value_date(gadget->paused), "pausedBy",
                                              or_empty(gadget->paused_by)));
    call_return(call, json_pack("{soss?}", "gadgets", rows, "cursor", page->cursor));
}

void api_list_paused_gadgets(struct call *call, json_t *const argv[])
{
    store_list_paused(option_span(argv[0], "cursor"), list_got_page, call);
}
