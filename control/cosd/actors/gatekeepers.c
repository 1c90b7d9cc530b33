#include "cosd/actors/gatekeepers.h"

#include <search.h>
#include <stdlib.h>

#include "cosd/actors/actor.h"
#include "cosd/actors/control_call.h"
#include "cosd/channels/port_end.h"
#include "cosd/config/settings.h"
#include "kernel/bindings/bindings.h"
#include "kernel/calls/guestbook.h"
#include "kernel/core/logs.h"
#include "kernel/host/host.h"
#include "kernel/manifests/registry.h"
#include "op/op.h"
#include "store/nodes/limits.h"
#include "store/redis/query.h"

struct instance {
    char id[ID_SIZE]; /* the binding's, and the key in `by_id`; or one of its own */
    struct list link;
    struct pool *pool;
    struct binding *binding;
    struct inquiry *inquiry; /* or NULL */
    struct actor *actor;
    struct guestbook *guestbook;
    bool has_host;
    struct timer idle;
};

static void *by_id;
static struct list instances = LIST_OF(instances);

static void on_log(void *arg, struct span level, struct span text)
{
    const struct instance *instance = arg;
    const char *gadget = instance->binding->gadget;
    struct buf line = { 0 };
    buf_printf(&line, "env.%s: ", or_empty(instance->binding->name));
    buf_put_span(&line, text);
    /* Any other actor may hold what the gadget's observers have not been verified against. */
    if (instance->binding->id)
        log_append(gadget, LOG_SERVER, level, buf_span(&line));
    buf_free(&line);
}

static void idle_too_long(void *arg)
{
    const struct instance *instance = arg;
    actor_stop(instance->actor, CLOSE_NORMAL, "The gatekeeper was idle.");
}

static void on_idle(void *arg)
{
    struct instance *instance = arg;
    bool kept = instance->binding->id;
    slot_set_idle(actor_slot(instance->actor), true);
    timer_start(&instance->idle, kept ? settings.idle_timeout_ms : 0, idle_too_long, instance);
}

static void instance_free(void *arg)
{
    struct instance *instance = arg;
    actor_free(instance->actor);
    guestbook_close(instance->guestbook);
    pool_unref(instance->pool);
    timer_stop(&instance->idle);
    free(instance);
}

static void on_stopped(void *arg, uint16_t code, const char *reason)
{
    struct instance *instance = arg;
    if (code == CLOSE_FAILED)
        on_log(instance, SPAN("error"), span_of(reason));
    tdelete(instance, &by_id, id_compare);
    list_remove(&instance->link);
    timer_start(&instance->idle, 0, instance_free, instance);
}

static void on_limit(void *arg, enum limit limit)
{
    const struct instance *instance = arg;
    limits_tell(instance->binding->gadget, limit < LIMITS_OF_ACTORS ? LIMIT_GATEKEEPER : limit);
}

static void on_connect(void *arg, struct span name, struct end *session)
{
    struct instance *instance = arg;
    if (instance->has_host || !span_is(name, "host")) {
        session_turn_away(session, "A gatekeeper has one session, to its host.");
        return;
    }
    instance->has_host = true;
    struct rpc_limits limits = control_limits();
    struct cap *host = host_serve(instance->binding, instance->inquiry);
    struct port_end_config config = { .main = host, .limits = &limits, .hears_callers = true };
    session_join(session, port_end_new(&config, NULL));
    cap_unref(host);
}

static struct instance *instance_start(const struct binding *binding, struct inquiry *inquiry,
                                       struct fault *fault)
{
    /* With no `request` handler, any use of storage kills it. */
    static const struct actor_events events = { .log = on_log,
                                                .idle = on_idle,
                                                .stopped = on_stopped,
                                                .connect = on_connect,
                                                .limit = on_limit };
    const char *name = binding->scope.gatekeeper;
    const struct gatekeeper *gatekeeper = gatekeeper_named(name);
    if (!gatekeeper) {
        fault_set(fault, FAULT_UNAVAILABLE, "The gatekeeper %s is not installed.", name);
        return NULL;
    }
    struct instance *instance = xcalloc(1, sizeof *instance);
    if (!slot_find_for_user(binding->scope.user, fault) ||
        !(instance->actor = actor_spawn(&events, instance, binding->scope.user, fault))) {
        free(instance);
        return NULL;
    }
    instance->pool = pool_new();
    instance->binding = record_copy(instance->pool, &binding->record);
    instance->inquiry = KEEP(instance, inquiry);
    instance->guestbook = guestbook_open(or_empty(binding->gadget));
    id_copy(instance->id, or_empty(binding->id));
    if (!*instance->id)
        id_generate(instance->id, sizeof instance->id);
    tsearch(instance, &by_id, id_compare);
    list_append(&instances, &instance->link);

    json_t *config = json_pack(
        "{sO?sO?sb}", "resource", resource_json(instance->pool, binding->scope.resource), "service",
        service_json(instance->pool, binding->scope.service), "anonymous", !binding->scope.account);
    actor_add_installed(instance->actor, gatekeeper->name, gatekeeper->code);
    actor_start_gatekeeper(instance->actor, config);
    json_decref(config);
    return instance;
}

/* The end is to be joined or discarded at once. NULL, with `fault`, if there is none to be had. */
static struct end *instance_open(const struct binding *binding, struct inquiry *inquiry,
                                 enum session_kind kind, json_t *guest, struct fault *fault)
{
    struct instance **found = tfind(or_empty(binding->id), &by_id, id_compare);
    struct instance *instance = found ? *found : instance_start(binding, inquiry, fault);
    if (!instance)
        return NULL;
    timer_stop(&instance->idle);
    fault_set(fault, FAULT_LIMIT, "The gatekeeper has too many open sessions.");
    return actor_open_session_for(instance->actor, kind,
                                  guestbook_sign(instance->guestbook, guest));
}

struct connection {
    struct end *session;
    json_t *guest;
};

static void connect_got_binding(void *arg, const struct fault *fault, struct binding *binding)
{
    struct connection *op = arg;
    enum session_kind kind = op->guest ? SESSION_SOCKET : SESSION_BINDING;
    struct fault problem = { 0 };
    struct end *other = fault ? NULL : instance_open(binding, NULL, kind, op->guest, &problem);
    if (!fault && !other && problem.code == FAULT_LIMIT)
        limits_tell(binding->gadget, LIMIT_CONNECTIONS);
    if (other)
        session_join(op->session, other);
    else
        session_turn_away(op->session, (fault ? fault : &problem)->message);
    json_decref(op->guest);
    free(op);
}

void gatekeeper_connect(const char *gadget, struct span name, json_t *guest, struct end *session)
{
    struct connection *op = xmalloc(sizeof *op);
    *op = (struct connection){ session, guest };
    binding_open(gadget, name, NULL, connect_got_binding, op);
}

/* Each call has a session of its own, so that a gatekeeper with no sessions is an idle one. */
void gatekeeper_call(const struct binding *binding, struct inquiry *inquiry, const char *method,
                     json_t *args, uint64_t timeout_ms, value_cb *done, void *arg)
{
    struct fault fault;
    struct end *session = instance_open(binding, inquiry, SESSION_CONTROL, NULL, &fault);
    if (!session) {
        json_decref(args);
        value_refuse(done, arg, &fault);
        return;
    }
    control_call(session, method, args, timeout_ms, done, arg);
}

void gatekeepers_stop(enum gatekeeper_choice by, const char *id, const char *reason)
{
    for (struct list *link = instances.next, *next; link != &instances; link = next) {
        next = link->next;
        const struct instance *instance = CONTAINER_OF(link, struct instance, link);
        const struct binding *binding = instance->binding;
        const char *ids[] = { [BY_BINDING] = binding->id,
                              [BY_GADGET] = binding->gadget,
                              [BY_GATEKEEPER] = binding->scope.gatekeeper,
                              [BY_ACCOUNT] = binding->scope.account };
        if (text_equal(ids[by], id))
            actor_stop(instance->actor, CLOSE_ACCESS_REMOVED, reason);
    }
}
