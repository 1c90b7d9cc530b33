/* The life of a capability: references, settling and waiters. Calls are in call.c. */
#include "rpc/cap.h"

#include <stdlib.h>

#include "rpc/callers.h"
#include "rpc/meter.h"

struct waiter {
    struct list link;
    cap_cb *settled;
    void *arg;
    struct callers callers;
    bool keeps; /* holds a reference to the capability */
};

/* Capabilities that have waiters to call, or no references left but theirs. */
static struct list ready = LIST_OF(ready);

static void schedule(struct cap *cap)
{
    if (list_empty(&cap->ready))
        list_append(&ready, &cap->ready);
}

struct cap *cap_new(enum cap_kind kind, const struct cap_ops *ops, void *self)
{
    static const struct cap_ops no_ops;
    struct cap *cap = xmalloc(sizeof *cap);
    *cap = (struct cap){ .refs = 1, .kind = kind, .ops = ops ? ops : &no_ops, .self = self };
    list_init(&cap->waiters);
    list_init(&cap->ready);
    return cap;
}

struct cap *cap_new_promise(void)
{
    return cap_new(CAP_PROMISE, NULL, NULL);
}

struct cap *cap_new_rejected(struct payload *error)
{
    struct cap *promise = cap_new_promise();
    cap_reject(promise, error);
    return promise;
}

struct cap *cap_new_resolved(struct payload *value)
{
    struct cap *promise = payload_root_cap(value);
    if (promise && promise->kind == CAP_PROMISE) {
        cap_ref(promise);
        payload_unref(value);
        return promise;
    }
    promise = cap_new_promise();
    cap_fulfill(promise, value);
    return promise;
}

struct cap *cap_ref(struct cap *cap)
{
    cap->refs++;
    return cap;
}

void cap_unref(struct cap *cap)
{
    if (cap && --cap->refs == cap->kept)
        schedule(cap);
}

static void settle(struct cap *cap, enum cap_state state, struct payload *value)
{
    if (cap->state != CAP_LIVE) {
        payload_unref(value);
        return;
    }
    cap->state = state;
    cap->value = value;
    if (!list_empty(&cap->waiters))
        schedule(cap);
}

void cap_reject(struct cap *cap, struct payload *error)
{
    /* This is what keeps references from forming a cycle: a broken object holds its error. */
    if (error->slot_count) {
        char *message = payload_message(error);
        payload_unref(error);
        error = payload_error("Error", "%s", message);
        free(message);
    }
    settle(cap, CAP_REJECTED, error);
}

/* A value that waits for the promises in it. */
struct gathering {
    struct cap *promise;
    struct payload *value;
    size_t missing;
};

/* Fulfils `promise` with `value`, with each promise in it replaced by its own value. */
static void splice(struct cap *promise, const struct payload *value)
{
    size_t size = value->text.len;
    for (size_t i = 0; i < value->slot_count; i++)
        if (value->slots[i].cap->kind == CAP_PROMISE)
            size += value->slots[i].cap->value->text.len;
    struct payload *error = meter_check_size(value->meter, size);
    if (error || (error = meter_spend(value->meter, size))) {
        cap_reject(promise, error);
        return;
    }

    struct payload *whole = payload_new();
    const char *text = value->text.data;
    size_t copied = 0;
    for (size_t i = 0; i < value->slot_count; i++) {
        const struct slot *slot = &value->slots[i];
        if (slot->cap->kind != CAP_PROMISE)
            continue;
        payload_put_part(whole, value, (struct span){ text + copied, slot->offset - copied });
        payload_put_part(whole, slot->cap->value, buf_span(&slot->cap->value->text));
        copied = slot->offset + 1;
    }
    payload_put_part(whole, value, (struct span){ text + copied, value->text.len - copied });
    if ((error = meter_hold(value->meter, whole)))
        cap_reject(promise, error);
    settle(promise, CAP_FULFILLED, whole);
}

static void gathered_one(void *arg, struct cap *part)
{
    struct gathering *op = arg;
    if (part->state == CAP_REJECTED || payload_root_cap(op->value))
        settle(op->promise, part->state, payload_ref(part->value));
    if (--op->missing)
        return;
    if (op->promise->state == CAP_LIVE)
        splice(op->promise, op->value);
    cap_unref(op->promise);
    payload_unref(op->value);
    free(op);
}

void cap_fulfill(struct cap *promise, struct payload *value)
{
    if (promise->state != CAP_LIVE || !payload_has_promise(value)) {
        settle(promise, CAP_FULFILLED, value);
        return;
    }
    struct gathering *op = xmalloc(sizeof *op);
    *op = (struct gathering){ .promise = cap_ref(promise), .value = value };
    for (size_t i = 0; i < value->slot_count; i++) {
        if (value->slots[i].cap->kind == CAP_PROMISE) {
            op->missing++;
            cap_await(value->slots[i].cap, gathered_one, op);
        }
    }
}

static void add_waiter(struct cap *cap, cap_cb *settled, void *arg, bool keeps)
{
    struct waiter *waiter = xmalloc(sizeof *waiter);
    *waiter =
        (struct waiter){ .settled = settled, .arg = arg, .callers = callers_now, .keeps = keeps };
    list_append(&cap->waiters, &waiter->link);
    if (cap->state != CAP_LIVE)
        schedule(cap);
}

void cap_await(struct cap *promise, cap_cb *settled, void *arg)
{
    promise->kept++;
    add_waiter(cap_ref(promise), settled, arg, true);
    if (promise->state == CAP_LIVE && promise->ops->pull)
        promise->ops->pull(promise->self);
}

void cap_watch(struct cap *cap, cap_cb *settled, void *arg)
{
    add_waiter(cap, settled, arg, false);
}

bool cap_is_waiting(const struct cap *cap)
{
    if (cap->state == CAP_LIVE)
        return cap->kind == CAP_PROMISE && !cap->ops->forward;
    return !list_empty(&cap->waiters);
}

static void call_waiters(struct cap *cap)
{
    for (struct list *link; (link = list_shift(&cap->waiters));) {
        struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        callers_now = waiter->callers;
        waiter->settled(waiter->arg, cap->state == CAP_LIVE ? NULL : cap);
        callers_now = (struct callers){ 0 };
        cap->refs -= waiter->keeps;
        cap->kept -= waiter->keeps;
        free(waiter);
    }
}

bool cap_run(void)
{
    bool ran = !list_empty(&ready);
    for (struct list *link; (link = list_shift(&ready));) {
        struct cap *cap = CONTAINER_OF(link, struct cap, ready);
        if (cap->state == CAP_LIVE && cap->kept && cap->refs == cap->kept && !cap->ops->forward)
            cap_reject(cap, payload_error("Error", "The promise was dropped before it settled."));
        /* A session may have found an import again since its last reference went. */
        if (cap->state != CAP_LIVE || !cap->refs)
            call_waiters(cap);
        if (cap->refs)
            continue;
        list_remove(&cap->ready);
        if (cap->ops->dispose)
            cap->ops->dispose(cap->self);
        payload_unref(cap->value);
        free(cap);
    }
    return ran;
}
