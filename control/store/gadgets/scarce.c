#include "store/gadgets/scarce.h"

#include <stdlib.h>

#include "loop/report.h"
#include "store/admin/audit.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/shares.h"
#include "store/gadgets/sizes.h"
#include "store/nodes/changes.h"
#include "store/redis/keys.h"

enum { ENTRIES_SPARED = 20, AUDIT_RETRY_MS = 1000 };

/* A full log has dropped one by itself. Its key must never go, since nothing makes it again. */
static void log_measured(void *gadget, const struct fault *fault, redisReply **replies)
{
    if (!fault && replies[0]->integer > ENTRIES_SPARED && replies[0]->integer < LOG_ENTRIES_KEPT) {
        struct query query = { 0 };
        query_add(&query, "LTRIM " KEY_LOGS " 1 -1", (const char *)gadget);
        store_send(&query, NULL, NULL);
    }
    free(gadget);
}

void store_shorten_log(const char *gadget)
{
    struct query query = { 0 };
    query_add(&query, "LLEN " KEY_LOGS, gadget);
    store_send(&query, log_measured, xstrdup(gadget));
}

struct forcing {
    OP_HEADER;
    const char *id;
    json_t *entry;
    struct gadget *gadget;
    struct graph *graph; /* or NULL */
    struct timer retry;
};

static void audit_try(void *arg);

static void audit_tried(void *arg, const struct fault *fault, json_t *value)
{
    struct forcing *op = arg;
    if (fault)
        timer_start(&op->retry, AUDIT_RETRY_MS, audit_try, op);
    else
        pool_unref(op->pool);
}

static void audit_try(void *arg)
{
    struct forcing *op = arg;
    timer_stop(&op->retry);
    audit_append(op->entry, audit_tried, op);
}

static void force_unlinked(void *arg, const struct fault *fault, redisReply **replies)
{
    struct forcing *op = arg;
    if (!fault) {
        struct query query = { 0 };
        list_add_hint(&query, "ZREM", NULL, op->gadget);
        shares_add_hints(&query, "ZREM", op->gadget, op->graph);
        store_send(&query, NULL, NULL);
        shares_tell_lists(op->gadget, op->graph, CHANGED_GADGETS | CHANGED_ACTIONS);
        changes_tell_gadget(op->id, CHANGED_METADATA);
        /* In case this process ends before Redis takes the entry. */
        report_event(LEVEL_WARN, "gadget.deleted-when-full", "gadget", op->id, NULL);
        json_object_set_new(op->entry, "title", json_string(op->gadget->title));
        json_object_set_new(op->entry, "version", json_integer(op->gadget->version));
        pool_ref(op->pool);
        audit_try(op);
    }
    op_end(op, fault);
}

static void force_got_record(void *arg, const struct fault *fault, redisReply **replies)
{
    struct forcing *op = arg;
    const struct fault *ignored;
    op->gadget = fault ? NULL : reply_read(op->pool, &gadget_type, replies[0]->element[0], &fault);
    if (!op->gadget) {
        op_end(op, fault ? fault : &fault_no_gadget);
        return;
    }
    op->graph = reply_read(op->pool, &graph_type, replies[0]->element[1], &ignored);
    const char *id = op->id, *epoch = reply_span(replies[0]->element[2]).data;
    struct query query = { 0 };
    query_add(&query, "UNLINK " KEY_META " " KEY_LEASE " " KEY_PRESENT, id, id, id);
    query_extend(&query, KEY_STATE " " KEY_DATA " " KEY_INDEX, id, epoch, id, epoch, id, epoch);
    query_extend(&query, KEY_SPILLED, id, epoch);
    sizes_extend_with_keys(&query, id);
    store_send(&query, force_unlinked, op);
}

void store_force_deletion(const char *gadget, json_t *entry, value_cb *done, void *arg)
{
    struct forcing *op = value_op_new(sizeof *op, done, arg);
    op->id = pool_text(op->pool, gadget);
    op->entry = pool_share(op->pool, entry);
    struct query query = { 0 };
    query_add(&query, "MGET " KEY_META " " KEY_SHARES " " KEY_LEASE, gadget, gadget, gadget);
    store_send(&query, force_got_record, op);
}
