#include "kernel/calls/method.h"

#include <stdlib.h>

#include "kernel/calls/convert.h"
#include "op/aside.h"
#include "op/waiters.h"
#include "rpc/json.h"
#include "rpc/wire.h"
#include "store/gadgets/claims.h"
#include "store/nodes/limits.h"
#include "store/redis/room.h"

enum {
    ARGUMENT_VALUES_MAX = 10000,
    BULKY_AT_ONCE = 2,
    RECORD_BYTES = 1024,
    SMALL_CALL_BYTES = 4096
};

static const char *const fault_names[] = {
    [FAULT_SIGNED_OUT] = "signed-out", [FAULT_NOT_FOUND] = "not-found",
    [FAULT_DENIED] = "denied",         [FAULT_INVALID] = "invalid",
    [FAULT_LIMIT] = "limit",           [FAULT_UNAVAILABLE] = "unavailable",
    [FAULT_UNVERIFIED] = "unverified", [FAULT_RETRY] = "retry",
    [FAULT_CONFLICT] = "conflict",     [FAULT_LOAD_FAILED] = "load-failed",
};

/* One session. Each of its objects holds a reference. */
struct caller {
    unsigned refs;
    struct principal *who;
    struct list queue; /* calls that have not started; the session bounds them */
    unsigned running, width;
    struct task start;
};

struct object {
    const struct interface *interface;
    struct caller *caller;
    void *self;
    struct cap *cap; /* which owns this */
};

struct invocation {
    struct call call;
    struct list link;
    struct object *object; /* whose cap it holds */
    struct payload *payload;
    struct cap *result;
    struct turn *turn; /* of a bulky method, or of a call with large arguments */
};

/* A place among one user's calls of one method. */
struct turn {
    OP_HEADER;
    struct call *waiting;
    bool given;
};

static struct payload *fault_payload(const struct fault *fault)
{
    return value_error(fault_names[fault->code], span_of(fault->message));
}

bool role_may_call(enum role role, const struct method *method)
{
    return role >= (method->role == ROLE_NONE ? ROLE_OWNER : method->role);
}

static void call_begin(struct call *call)
{
    const struct interface *interface =
        CONTAINER_OF(call, struct invocation, call)->object->interface;
    if (call->who && call->who->revoked)
        call_finish(call, &fault_signed_out, NULL);
    else if (interface->admit)
        interface->admit(call);
    else
        call_admitted(call, NULL, NULL);
}

/* Access may have ended during the wait, so it is checked afresh. */
static void turn_give(void *arg)
{
    struct turn *turn = arg;
    turn->given = true;
    if (turn->waiting)
        call_begin(turn->waiting);
}

/* It is asked for after `admit`, which may wait long for a service. */
static bool call_has_turn(struct call *call)
{
    static struct waiters turns = { .start = turn_give, .width = BULKY_AT_ONCE };
    struct invocation *invocation = CONTAINER_OF(call, struct invocation, call);
    bool bulky = call->method->bulky || (call->who && invocation->payload->text.len >= ASIDE_BYTES);
    if (!bulky || invocation->turn)
        return true;
    struct turn *turn = invocation->turn = value_op_new(sizeof *turn, NULL, NULL);
    waiters_join(&turns, pool_printf(call->pool, "%s %s", call->who->user, call->method->name),
                 turn);
    if (turn->given)
        return true;
    if (call->leave)
        call->leave(call);
    call->leave = NULL;
    turn->waiting = call;
    return false;
}

static void call_run(void *arg, const struct fault *fault, json_t *value)
{
    struct call *call = arg;
    if (!call_failed(call, fault))
        call->method->run(call, call->argv);
}

void call_admitted(void *arg, const struct fault *fault, json_t *subject)
{
    struct call *call = arg;
    call->subject = pool_share(call->pool, subject);
    if (call_failed(call, fault) || !call_has_turn(call))
        return;
    const char *payer = !call->method->grows ? NULL
                        : call->payer        ? call->payer
                        : call->who          ? call->who->user
                                             : NULL;
    size_t bytes = CONTAINER_OF(call, struct invocation, call)->payload->text.len;
    if (payer)
        claim_room(call->pool, payer, RECORD_BYTES + bytes,
                   bytes <= SMALL_CALL_BYTES ? GRACE_CALLS : NULL, call_run, call);
    else
        call_run(call, NULL, NULL);
}

static void caller_start_next(void *arg);

static void caller_wake(struct caller *caller)
{
    if (!list_empty(&caller->queue) && caller->running < caller->width)
        task_defer(&caller->start, caller_start_next, caller);
}

static void call_got_args(void *arg, json_t *args, const char *problem)
{
    struct invocation *invocation = arg;
    const struct caller *caller = invocation->object->caller;
    const struct interface *interface = invocation->object->interface;
    const struct method *method = invocation->call.method;
    struct call *call = &invocation->call;
    struct fault fault;
    pool_share(call->pool, args);
    for (size_t i = 0; i < METHOD_PARAMS_MAX; i++)
        call->argv[i] = json_is_null(json_array_get(args, i)) ? NULL : json_array_get(args, i);
    if (caller->who && caller->who->revoked)
        call_finish(call, &fault_signed_out, NULL);
    else if (caller->who && caller->who->kind == PRINCIPAL_AGENT && !method->agents)
        call_finish(call,
                    fault_set(&fault, FAULT_DENIED, "An agent cannot call %s.%s().",
                              interface->name, method->name),
                    NULL);
    else if (!args)
        call_finish(call, fault_set(&fault, FAULT_INVALID, "%s(): %s.", method->name, problem),
                    NULL);
    else if (!types_check(method->name, method->params, args, &fault))
        call_finish(call, &fault, NULL);
    else
        call_begin(call);
}

static void caller_start_next(void *arg)
{
    struct caller *caller = arg;
    struct list *link = list_shift(&caller->queue);
    struct invocation *invocation = CONTAINER_OF(link, struct invocation, link);
    caller->running++;
    room_refresh(); /* so that the first call after Redis has filled up is prepared for that */
    caller_wake(caller);
    if (caller->width == 1) {
        convert_payload(invocation->payload, ARGUMENT_VALUES_MAX, call_got_args, invocation);
        return;
    }
    /* Calls that overlap must still start in order. */
    const char *problem;
    json_t *args = value_from_payload(invocation->payload, ARGUMENT_VALUES_MAX, &problem);
    call_got_args(invocation, args, problem);
    json_decref(args);
}

/* Takes `payload`. */
static void call_settle(struct call *call, struct payload *payload, bool failed)
{
    struct invocation *invocation = CONTAINER_OF(call, struct invocation, call);
    struct caller *caller = invocation->object->caller;
    const struct fault *withheld = call->leave ? call->leave(call) : NULL;
    if (withheld) {
        payload_unref(payload);
        payload = fault_payload(withheld);
        failed = true;
    }
    struct payload *excess = payload_charge(payload, invocation->payload);
    if (excess)
        cap_reject(invocation->result, excess);
    (failed ? cap_reject : cap_fulfill)(invocation->result, payload);

    caller->running--;
    caller_wake(caller);
    if (invocation->turn)
        op_end(invocation->turn, NULL);

    payload_unref(invocation->payload);
    cap_unref(invocation->result);
    cap_unref(invocation->object->cap);
    pool_unref(call->pool);
}

static void call_got_answer(void *call, struct payload *payload)
{
    call_settle(call, payload, false);
}

void call_finish(void *call, const struct fault *fault, json_t *value)
{
    const struct call *finished = call;
    if (fault_is(fault, CAUSE_OVER_CAP) || fault_is(fault, CAUSE_NO_ROOM))
        limits_tell(finished->told,
                    fault_is(fault, CAUSE_OVER_CAP) ? LIMIT_OWNER_STORAGE : LIMIT_SERVER_STORAGE);
    if (fault)
        call_settle(call, fault_payload(fault), true);
    else if (value)
        convert_value(value, call_got_answer, call);
    else
        call_settle(call, payload_from_text(SPAN("[\"undefined\"]")), false);
}

struct cap *call_function(struct call *call)
{
    const struct payload *args = CONTAINER_OF(call, struct invocation, call)->payload;
    /* A peer can write what reads as a stub and has no slot. */
    return args->slot_count ? args->slots[0].cap : NULL;
}

void call_return(struct call *call, json_t *value)
{
    call_finish(call, NULL, value);
    json_decref(value);
}

const char *option_text(const json_t *options, const char *name)
{
    return json_string_value(json_object_get(options, name));
}

struct span option_span(const json_t *options, const char *name)
{
    return value_span(json_object_get(options, name));
}

struct ids call_ids(struct call *call, const json_t *list)
{
    if (!list)
        return (struct ids){ 0 };
    struct ids ids = { pool_alloc(call->pool, json_array_size(list) * sizeof *ids.at), 0 };
    for (; ids.count < json_array_size(list); ids.count++)
        ids.at[ids.count] = json_integer_value(json_array_get(list, ids.count));
    return ids;
}

bool call_failed(struct call *call, const struct fault *fault)
{
    if (fault)
        call_finish(call, fault, NULL);
    return fault != NULL;
}

void call_return_page(struct call *call, const char *name, json_t *items, json_t *cursor)
{
    call_return(call, json_pack("{soso?}", name, items, "cursor", cursor));
}

static const struct method *find_method(const struct interface *interface, struct span path)
{
    struct span raw;
    if (!wire_take(&path, '[') || !wire_take_string(&path, &raw) || !wire_take(&path, ']'))
        return NULL;
    struct buf scratch = { 0 };
    struct span name = wire_unescape(raw, &scratch);
    const struct method *method = interface->methods;
    while (method->name && !span_is(name, method->name))
        method++;
    buf_free(&scratch);
    return method->name ? method : NULL;
}

static void object_deliver(void *self, struct span path, struct payload *args, struct cap *result)
{
    struct object *object = self;
    struct caller *caller = object->caller;
    const struct method *method = find_method(object->interface, path);
    if (!method || !args) {
        cap_reject(result,
                   fault_payload(FAULT(FAULT_INVALID, "%s has no %s %.*s.", object->interface->name,
                                       args ? "method" : "property", SPAN_ARGS(path))));
        return;
    }
    struct pool *pool = pool_new();
    struct invocation *invocation = pool_alloc(pool, sizeof *invocation);
    *invocation = (struct invocation){ .call = { .pool = pool,
                                                 .who = caller->who,
                                                 .callers = callers_now,
                                                 .self = object->self,
                                                 .method = method },
                                       .object = object,
                                       .payload = payload_ref(args),
                                       .result = cap_ref(result) };
    cap_ref(object->cap);
    list_append(&caller->queue, &invocation->link);
    caller_wake(caller);
}

static void object_dispose(void *self)
{
    struct object *object = self;
    if (object->interface->dispose)
        object->interface->dispose(object->self);
    if (!--object->caller->refs) {
        principal_unref(object->caller->who);
        free(object->caller);
    }
    free(object);
}

static struct cap *object_new(const struct interface *interface, struct caller *caller, void *self)
{
    static const struct cap_ops ops = { .deliver = object_deliver, .dispose = object_dispose };
    struct object *object = xmalloc(sizeof *object);
    *object = (struct object){ interface, caller, self, cap_new(CAP_OBJECT, &ops, object) };
    caller->refs++;
    return object->cap;
}

void call_return_object(struct call *call, const struct interface *interface, void *self)
{
    struct caller *caller = CONTAINER_OF(call, struct invocation, call)->object->caller;
    call_settle(call, payload_from_cap(object_new(interface, caller, self)), false);
}

static struct caller *caller_new(struct principal *who, unsigned width)
{
    struct caller *caller = xmalloc(sizeof *caller);
    *caller = (struct caller){ .who = principal_ref(who), .width = width };
    list_init(&caller->queue);
    return caller;
}

struct cap *interface_serve(const struct interface *interface, struct principal *who)
{
    return object_new(interface, caller_new(who, 1), NULL);
}

struct cap *interface_serve_actor(const struct interface *interface, void *self, unsigned width)
{
    return object_new(interface, caller_new(NULL, width), self);
}
