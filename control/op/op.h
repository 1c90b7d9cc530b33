/*
 * An operation: the state of an asynchronous function between its steps. It lives in a pool of its
 * own, which ends when it has answered and nobody keeps its result.
 *
 * The calling rule: a function that takes a callback calls it exactly once, and never before it has
 * returned. An operation that finishes too soon is made to wait here, so its steps need not care.
 * The callback borrows the fault and the result, and gets no result with a fault. Ids, texts and
 * JSON that a function is given are copied or kept; records are borrowed until it has called back.
 */
#ifndef COS_OP_OP_H
#define COS_OP_OP_H

#include "data/fault.h"
#include "data/pool.h"
#include "loop/loop.h"

struct op;
typedef void op_outcome_fn(struct op *op, const struct fault *fault, void *result);

struct op {
    struct pool *pool;
    op_outcome_fn *deliver; /* calls `done` by its real type */
    void (*done)(void);
    void *arg;
    struct task young; /* queued until the function that made it must have returned */
    bool finished;
    const struct fault *fault;
    void *result;
    size_t awaited;

    /* For op/waiters.h. */
    struct list place;
    struct line *line;
    op_outcome_fn *leave;
};

/* The first member of every operation. */
#define OP_HEADER                                                                                  \
    union {                                                                                        \
        struct op op;                                                                              \
        struct pool *pool;                                                                         \
    }

/*
 * Declares the callback NAME_cb, whose result is a `type *`, and for operations that give one:
 *
 *   NAME_op_new(size, done, arg)        all zeros but for its header; `done` may be NULL
 *   NAME_op_finish(op, fault, result)   itself a NAME_cb. If it may be called before the function
 *                                       has returned, `result` must be in the operation's pool.
 *   NAME_refuse(done, arg, fault)       for a function that has no need of an operation after all
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define OP_RESULT(name, type)                                                                      \
    typedef void name##_cb(void *arg, const struct fault *fault, type *result);                    \
    static inline void name##_deliver(struct op *op, const struct fault *fault, void *result)      \
    {                                                                                              \
        ((name##_cb *)op->done)(op->arg, fault, result);                                           \
    }                                                                                              \
    NEVER_NULL static inline void *name##_op_new(size_t size, name##_cb *done, void *arg)          \
    {                                                                                              \
        return op_new(size, name##_deliver, (void (*)(void))done, arg);                            \
    }                                                                                              \
    static inline void name##_op_finish(void *op, const struct fault *fault, type *result)         \
    {                                                                                              \
        op_finish(op, fault, result);                                                              \
    }                                                                                              \
    static inline void name##_refuse(name##_cb *done, void *arg, const struct fault *fault)        \
    {                                                                                              \
        op_finish(name##_op_new(sizeof(struct op), done, arg), fault, NULL);                       \
    }                                                                                              \
    struct op
/* NOLINTEND(bugprone-macro-parentheses) */

NEVER_NULL void *op_new(size_t size, op_outcome_fn *deliver, void (*done)(void), void *arg);
void op_finish(void *operation, const struct fault *fault, void *result);

OP_RESULT(value, json_t);

/* Finishes any operation with no result. */
static inline void op_end(void *op, const struct fault *fault)
{
    op_finish(op, fault, NULL);
}

/* Remembers the first fault that it is given, which may be NULL, and returns that. */
const struct fault *op_note(void *operation, const struct fault *fault);

/* For steps that run side by side. op_arrive() notes the fault, and is true for the last. */
void op_expect(void *operation);
bool op_arrive(void *operation, const struct fault *fault);

#endif
