#include "kernel/host/lanes.h"

#include "kernel/manifests/message.h"
#include "op/waiters.h"
#include "outbound/url.h"

/* Those that wait are bounded by the calls that gatekeepers can have out. */
enum { ORIGIN_WIDTH = 16, USER_WIDTH = 128 };

/* Its turn among the payer's reads from one origin, and within that, among all of theirs. */
struct turn {
    OP_HEADER;
    const char *payer;
    const struct scope *scope;
    json_t *request;
};

static struct turn *turn_new(const char *payer, const struct scope *scope, json_t *request,
                             delivery_cb *done, void *arg)
{
    struct turn *op = delivery_op_new(sizeof *op, done, arg);
    op->payer = pool_text(op->pool, payer);
    op->scope = scope;
    op->request = pool_share(op->pool, request);
    return op;
}

static void user_turn_start(void *arg)
{
    struct turn *op = arg;
    scope_send(op->scope, op->request, NULL, delivery_op_finish, op);
}

static void origin_turn_start(void *arg)
{
    static struct waiters by_user = { .start = user_turn_start, .width = USER_WIDTH };
    struct turn *op = arg;
    waiters_join(&by_user, op->payer,
                 turn_new(op->payer, op->scope, op->request, delivery_op_finish, op));
}

void lanes_send(const char *payer, const struct scope *scope, json_t *request, delivery_cb *done,
                void *arg)
{
    static struct waiters by_origin = { .start = origin_turn_start, .width = ORIGIN_WIDTH };
    struct http_request parts = message_parts(request);
    if (message_is_for_store(&parts)) {
        scope_send(scope, request, NULL, done, arg);
        return;
    }
    struct turn *op = turn_new(payer, scope, request, done, arg);
    waiters_join(&by_origin,
                 pool_printf(op->pool, "%s %.*s", payer, SPAN_ARGS(url_split(parts.url).origin)),
                 op);
}
