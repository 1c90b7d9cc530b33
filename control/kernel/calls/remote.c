#include "kernel/calls/remote.h"

#include <stdlib.h>

#include "kernel/calls/convert.h"
#include "op/op.h"
#include "rpc/json.h"
#include "rpc/wire.h"

enum { RESULT_VALUES_MAX = 100 * 1000 };

/* It lasts until the promise settles, which the end of the session guarantees. */
struct awaited {
    struct cap *target;
    struct timer deadline;
    uint64_t timeout_ms;
    struct op *op; /* NULL once it has finished */
};

/* Takes `args`. */
static struct cap *send_payload(struct cap *target, const char *method, struct payload *args)
{
    struct buf path = { 0 };
    buf_put_char(&path, '[');
    wire_put_string(&path, span_of(method));
    buf_put_char(&path, ']');
    struct cap *promise = cap_call(target, buf_span(&path), args);
    payload_unref(args);
    buf_free(&path);
    return promise;
}

struct cap *remote_send(struct cap *target, const char *method, json_t *args)
{
    struct cap *promise = send_payload(target, method, value_to_payload(args));
    json_decref(args);
    return promise;
}

struct question {
    struct cap *target;
    char *method;
    cap_cb *answered;
    void *arg;
};

static void question_send(void *arg, struct payload *args)
{
    struct question *question = arg;
    struct cap *promise = send_payload(question->target, question->method, args);
    cap_await(promise, question->answered, question->arg);
    cap_unref(promise);
    cap_unref(question->target);
    free(question->method);
    free(question);
}

void remote_ask(struct cap *target, const char *method, json_t *args, cap_cb *answered, void *arg)
{
    struct question *question = xmalloc(sizeof *question);
    *question = (struct question){ cap_ref(target), xstrdup(method), answered, arg };
    convert_value(args, question_send, question);
    json_decref(args);
}

static void report(struct awaited *op, const struct fault *fault, json_t *value)
{
    struct op *waiting = op->op;
    op->op = NULL;
    timer_stop(&op->deadline);
    if (waiting)
        value_op_finish(waiting, fault, pool_share(waiting->pool, value));
}

static void timed_out(void *arg)
{
    struct awaited *op = arg;
    struct fault fault;
    fault_set(&fault, FAULT_UNAVAILABLE, "There was no answer in %g s.",
              (double)op->timeout_ms / 1e3);
    fault.cause = CAUSE_TIMEOUT;
    report(op, &fault, NULL);
}

static void settled(void *arg, struct cap *promise)
{
    struct awaited *op = arg;
    if (promise->state == CAP_REJECTED) {
        char *message = payload_message(promise->value);
        /* The end of a session breaks its objects and its calls with one and the same error. */
        bool lost = op->target->kind == CAP_OBJECT && op->target->value == promise->value;
        struct fault fault;
        fault_set(&fault, lost ? FAULT_UNAVAILABLE : FAULT_INVALID, "%s", message);
        fault.cause = lost ? CAUSE_ACTOR_ENDED : CAUSE_THROWN;
        report(op, &fault, NULL);
        free(message);
    } else {
        const char *problem;
        json_t *value = value_from_payload(promise->value, RESULT_VALUES_MAX, &problem);
        report(op, value ? NULL : FAULT(FAULT_INVALID, "The answer cannot be read: %s", problem),
               value);
        json_decref(value);
    }
    cap_unref(op->target);
    free(op);
}

void remote_call(struct cap *target, const char *method, json_t *args, uint64_t timeout_ms,
                 value_cb *done, void *arg)
{
    struct awaited *op = xmalloc(sizeof *op);
    *op = (struct awaited){ .target = cap_ref(target),
                            .timeout_ms = timeout_ms,
                            .op = value_op_new(sizeof(struct op), done, arg) };
    timer_start(&op->deadline, timeout_ms, timed_out, op);
    remote_ask(target, method, args, settled, op);
}
