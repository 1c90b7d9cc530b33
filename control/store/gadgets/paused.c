#include "store/gadgets/paused.h"

#include <stdlib.h>

#include "store/redis/keys.h"

void paused_add_hint(struct query *query, const char *gadget, int64_t time)
{
    query_add(query, "ZADD " KEY_PAUSED " 0 %d:%s", time, gadget);
}

void paused_add_removal(struct query *query, const char *gadget, int64_t time)
{
    query_add(query, "ZREM " KEY_PAUSED " %d:%s", time, gadget);
}

struct listing {
    OP_HEADER;
    struct texts hints, ids;
};

static void listing_got_records(void *arg, const struct fault *fault, struct gadget_page *records)
{
    struct listing *op = arg;
    struct gadget_page *page = POOL_NEW(op->pool, struct gadget_page, .pool = op->pool);
    struct query deleted = { 0 };
    for (size_t i = 0; !fault && i < op->hints.count; i++) {
        int64_t time = strtoll(op->hints.at[i], NULL, 10);
        struct gadget *gadget = ARRAY_FIND(records->gadgets, id, op->ids.at[i]);
        if (gadget && gadget->paused == time)
            ARRAY_ADD(op->pool, page->gadgets, KEEP(op, gadget));
        else if (!gadget && !records->damage)
            paused_add_removal(&deleted, op->ids.at[i], time);
    }
    if (deleted.commands)
        store_send(&deleted, NULL, NULL);
    if (op->hints.count == GADGETS_PER_PAGE)
        page->cursor = op->hints.at[GADGETS_PER_PAGE - 1];
    gadget_page_op_finish(op, fault, page);
}

static void listing_got_hints(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    for (size_t i = 0; i < replies[0]->elements; i++) {
        const char *hint = pool_text(op->pool, reply_span(replies[0]->element[i]).data);
        ARRAY_ADD(op->pool, op->hints, hint);
        ARRAY_ADD(op->pool, op->ids,
                  hint + strspn(hint, "0123456789") + (strchr(hint, ':') != NULL));
    }
    store_get_gadgets(&op->ids, listing_got_records, op);
}

void store_list_paused(struct span cursor, gadget_page_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "ZREVRANGEBYLEX " KEY_PAUSED " %s%b - LIMIT 0 %d", cursor.len ? "(" : "+",
              cursor, (int64_t)GADGETS_PER_PAGE);
    store_send(&query, listing_got_hints, gadget_page_op_new(sizeof(struct listing), done, arg));
}
