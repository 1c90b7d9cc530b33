#include "store/redis/bulk.h"

#include "op/aside.h"
#include "op/waiters.h"
#include "store/redis/transaction.h"

const struct fault fault_code_changing = { .code = FAULT_CONFLICT,
                                           .message = "The code keeps being changed. Try again." };

struct haul {
    OP_HEADER;
    struct query guard, query;
    size_t bytes;
    void (*build)(struct query *query, void *arg);
    json_t *(*convert)(redisReply **replies);
    redisReply **replies;
    size_t count;
    json_t *value;
};

static void haul_convert(void *arg)
{
    struct haul *op = arg;
    op->value = op->convert && !op->op.fault ? op->convert(op->replies) : NULL;
    for (size_t i = 0; op->replies && i < op->count; i++)
        freeReplyObject(op->replies[i]);
    buf_free(&op->query.text);
    buf_free(&op->query.words);
}

static void haul_finish(void *arg)
{
    struct haul *op = arg;
    value_op_finish(op, op_note(op, NULL), pool_take(op->pool, op->value));
}

static void haul_ended(void *arg, const struct fault *fault, json_t *value)
{
    struct haul *op = arg;
    op_note(op, fault);
    aside_run(op->convert ? op->bytes : 0, haul_convert, haul_finish, op);
}

/* The replies are only lent, so their contents are moved out of them. */
static void haul_answered(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct haul *op = arg;
    op->replies = pool_alloc(op->pool, op->count * sizeof(redisReply *));
    for (size_t i = 0; i < op->count; i++) {
        op->replies[i] = memcpy(xmalloc(sizeof(redisReply)), replies[i], sizeof(redisReply));
        replies[i]->type = REDIS_REPLY_NIL;
    }
    transaction_finish(transaction, NULL, NULL);
}

/* A transaction that starts again finds its query spent. */
static void haul_send(struct transaction *transaction, void *arg, redisReply **guarded)
{
    struct haul *op = arg;
    if (op->guard.commands)
        transaction_send(transaction, &op->guard, haul_send);
    else if (!op->query.commands || (guarded && guarded[1]->integer != 1))
        transaction_finish(transaction, &fault_code_changing, NULL);
    else
        transaction_send(transaction, &op->query, haul_answered);
}

static void haul_build(void *arg)
{
    struct haul *op = arg;
    if (op->build)
        op->build(&op->query, op->op.arg);
}

static void haul_built(void *op)
{
    transaction_run("bulk", haul_send, haul_ended, op);
}

static void haul_start(void *arg)
{
    struct haul *op = arg;
    aside_run(op->build ? op->bytes : 0, haul_build, haul_built, op);
}

static struct waiters hauls = { .start = haul_start };

void bulk_ask(struct query *query, size_t bytes, json_t *(*convert)(redisReply **replies),
              value_cb *done, void *arg)
{
    if (bytes < ASIDE_BYTES) {
        store_ask(query, convert, done, arg);
        return;
    }
    struct haul *op = value_op_new(sizeof *op, done, arg);
    op->query = *query;
    op->count = query->commands;
    op->bytes = bytes;
    op->convert = convert;
    *query = (struct query){ 0 };
    waiters_join(&hauls, "", op);
}

void bulk_write(struct query *guard, size_t bytes, void (*build)(struct query *query, void *arg),
                value_cb *done, void *arg)
{
    struct haul *op = value_op_new(sizeof *op, done, arg);
    op->guard = guard ? *guard : op->guard;
    op->bytes = bytes;
    op->build = build;
    waiters_join(&hauls, "", op);
}
