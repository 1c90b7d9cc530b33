#include "op/op.h"

static void op_answer(struct op *op, const struct fault *fault, void *result)
{
    if (op->done)
        op->deliver(op, fault, result);
    if (op->leave)
        op->leave(op, fault, result);
    pool_unref(op->pool);
}

static void op_grown(void *arg)
{
    struct op *op = arg;
    if (op->finished)
        op_answer(op, op->fault, op->result);
}

void *op_new(size_t size, op_outcome_fn *deliver, void (*done)(void), void *arg)
{
    struct pool *pool = pool_new();
    struct op *op = pool_alloc(pool, size);
    *op = (struct op){ .pool = pool, .deliver = deliver, .done = done, .arg = arg };
    task_defer(&op->young, op_grown, op);
    return op;
}

void op_finish(void *operation, const struct fault *fault, void *result)
{
    struct op *op = operation;
    op->finished = true;
    op->result = fault ? NULL : result;
    if (op->young.run)
        op->fault = fault ? pool_copy(op->pool, fault, sizeof *fault) : NULL;
    else
        op_answer(op, fault, op->result);
}

const struct fault *op_note(void *operation, const struct fault *fault)
{
    struct op *op = operation;
    if (fault && !op->fault)
        op->fault = pool_copy(op->pool, fault, sizeof *fault);
    return op->fault;
}

void op_expect(void *operation)
{
    struct op *op = operation;
    op->awaited++;
}

bool op_arrive(void *operation, const struct fault *fault)
{
    struct op *op = operation;
    op_note(op, fault);
    return !--op->awaited;
}
