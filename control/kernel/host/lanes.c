#include "kernel/host/lanes.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "kernel/manifests/message.h"
#include "op/waiters.h"
#include "outbound/url.h"

/* Those that wait are bounded by the calls that gatekeepers can have out. */
enum { ORIGIN_WIDTH = 16, USER_WIDTH = 128 };

struct read {
    const char *payer;
    const struct scope *scope;
    json_t *request;
    const bool *unwanted;
};

/* A read takes one among the payer's at its origin and, within that, one among all of theirs. */
struct turn {
    OP_HEADER;
    struct read read;
};

static void turn_take(struct waiters *lanes, const char *lane, struct read read, delivery_cb *done,
                      void *arg)
{
    struct turn *op = delivery_op_new(sizeof *op, done, arg);
    op->read = read;
    op->read.payer = pool_text(op->pool, read.payer);
    pool_share(op->pool, read.request);
    waiters_join(lanes, lane, op);
}

static void user_turn_start(void *arg)
{
    static const struct fault dropped = { .code = FAULT_UNAVAILABLE,
                                          .message = "The request was given up." };
    struct turn *op = arg;
    if (op->read.unwanted && *op->read.unwanted)
        delivery_op_finish(op, NULL,
                           POOL_NEW(op->pool, struct delivery, HTTP_NO_EFFECT, &dropped, NULL));
    else
        scope_send(op->read.scope, op->read.request, NULL, delivery_op_finish, op);
}

static void origin_turn_start(void *arg)
{
    static struct waiters by_user = { .start = user_turn_start, .width = USER_WIDTH };
    struct turn *op = arg;
    turn_take(&by_user, op->read.payer, op->read, delivery_op_finish, op);
}

void lanes_send(const char *payer, const struct scope *scope, json_t *request, const bool *unwanted,
                delivery_cb *done, void *arg)
{
    static struct waiters by_origin = { .start = origin_turn_start, .width = ORIGIN_WIDTH };
    struct http_request parts = message_parts(request);
    if (message_is_for_store(&parts)) {
        scope_send(scope, request, NULL, done, arg);
        return;
    }
    char *lane = xasprintf("%s %.*s", payer, SPAN_ARGS(url_split(parts.url).origin));
    turn_take(&by_origin, lane, (struct read){ payer, scope, request, unwanted }, done, arg);
    free(lane);
}
