#include "store/gadgets/decided.h"

#include <stdlib.h>

#include "loop/loop.h"
#include "store/redis/keys.h"

enum { DECIDED_KEPT = 1000 };

/* The id is padded, so that actions closed in the same millisecond keep their order. */
void decided_add_hint(struct query *query, const char *gadget, const struct action *action)
{
    const char *user = action->user;
    char *hint = xasprintf("%s:%012lld", gadget, (long long)action->id);
    query_add(query, "ZADD " KEY_USER_DECIDED " %d %s", user, clock_now(), hint);
    query_add(query, "ZREMRANGEBYRANK " KEY_USER_DECIDED " 0 %d", user, -1 - (int64_t)DECIDED_KEPT);
    free(hint);
}

struct listing {
    OP_HEADER;
    const char *cursor;
    size_t limit;
    struct decided_list list;
};

static void listing_finish(void *arg, const struct fault *fault, redisReply **replies)
{
    struct listing *op = arg;
    for (size_t i = 0; !fault && i + 1 < replies[0]->elements && op->list.all.count < op->limit;
         i += 2) {
        struct span hint = reply_span(replies[0]->element[i]), gadget;
        const char *cursor =
            pool_printf(op->pool, "%015lld:%s",
                        strtoll(reply_span(replies[0]->element[i + 1]).data, NULL, 10), hint.data);
        if ((!*op->cursor || strcmp(cursor, op->cursor) < 0) &&
            span_take(&hint, ID_SIZE - 1, &gadget) && span_take_prefix(&hint, ":"))
            ARRAY_ADD(op->pool, op->list.all,
                      POOL_NEW(op->pool, struct decided, pool_span(op->pool, gadget), cursor,
                               strtoll(hint.data, NULL, 10)));
    }
    decided_list_op_finish(op, fault, &op->list);
}

void store_list_decided(const char *user, struct span cursor, size_t limit, decided_list_cb *done,
                        void *arg)
{
    struct listing *op = decided_list_op_new(sizeof *op, done, arg);
    op->list.pool = op->pool;
    op->cursor = pool_span(op->pool, cursor);
    op->limit = limit;
    struct query query = { 0 };
    query_add(&query, "ZREVRANGE " KEY_USER_DECIDED " 0 -1 WITHSCORES", user);
    store_send(&query, listing_finish, op);
}
