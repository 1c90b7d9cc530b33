#include "cosd/actors/gatekeepers.h"

#include <search.h>
#include <stdlib.h>

#include "cosd/actors/actor.h"
#include "cosd/actors/control_call.h"
#include "cosd/channels/port_end.h"
#include "cosd/config/settings.h"
#include "kernel/bindings/bindings.h"
#include "kernel/core/logs.h"
#include "kernel/host/host.h"
#include "kernel/manifests/registry.h"
#include "loop/op.h"
#include "store/redis/query.h"

struct instance {
    char id[ID_SIZE]; /* the binding's, and the key in `by_id`; or one of its own */
    struct list link;
    json_t *binding;
    struct actor *actor;
    bool has_host;
    struct timer idle;
};

static void *by_id;
static struct list instances = LIST_OF(instances);

static void on_log(void *arg, struct span level, struct span text)
{
    const struct instance *instance = arg;
    const char *gadget = record_string(instance->binding, "gadget");
    struct buf line = { 0 };
    buf_printf(&line, "env.%s: ", record_string(instance->binding, "name"));
    buf_put_span(&line, text);
    /* Any other actor may hold what the gadget's observers have not been verified against. */
    if (json_object_get(instance->binding, "id"))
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
    bool kept = json_object_get(instance->binding, "id");
    slot_set_idle(actor_slot(instance->actor), true);
    timer_start(&instance->idle, kept ? settings.idle_timeout_ms : 0, idle_too_long, instance);
}

static void instance_free(void *arg)
{
    struct instance *instance = arg;
    actor_free(instance->actor);
    json_decref(instance->binding);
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

static void on_connect(void *arg, struct span name, struct end *session)
{
    struct instance *instance = arg;
    if (instance->has_host || !span_is(name, "host")) {
        session_refuse(session, "A gatekeeper has one session, to its host.");
        return;
    }
    instance->has_host = true;
    struct rpc_limits limits = control_limits();
    struct cap *host = host_serve(instance->binding);
    session_join(session,
                 port_end_new(&(struct port_end_config){ .main = host, .limits = &limits }, NULL));
    cap_unref(host);
}

static struct instance *instance_start(json_t *binding, struct fault *fault)
{
    /* With no `request` handler, any use of storage kills it. */
    static const struct actor_events events = {
        .log = on_log, .idle = on_idle, .stopped = on_stopped, .connect = on_connect
    };
    const char *name = record_string(binding, "gatekeeper");
    const struct gatekeeper *gatekeeper = gatekeeper_find(span_of(name));
    struct instance *instance = xcalloc(1, sizeof *instance);
    if (gatekeeper)
        instance->actor = actor_spawn(&events, instance, fault);
    else
        fault_set(fault, FAULT_UNAVAILABLE, "The gatekeeper %s is not installed.", name);
    if (!instance->actor ||
        !slot_assign(actor_slot(instance->actor), record_string(binding, "user"), fault)) {
        if (instance->actor)
            actor_free(instance->actor);
        free(instance);
        return NULL;
    }
    instance->binding = json_incref(binding);
    id_copy(instance->id, record_string(binding, "id"));
    if (!*instance->id)
        id_generate(instance->id, sizeof instance->id);
    tsearch(instance, &by_id, id_compare);
    list_append(&instances, &instance->link);

    json_t *config = json_pack("{sO?sO?sb}", "resource", json_object_get(binding, "resource"),
                               "service", json_object_get(binding, "service"), "anonymous",
                               !*record_string(binding, "account"));
    actor_add_file(instance->actor, "server.js", gatekeeper->code);
    actor_start_gatekeeper(instance->actor, config);
    json_decref(config);
    return instance;
}

/* The end is to be joined or discarded at once. NULL, with `fault`, if there is none to be had. */
static struct end *instance_open(json_t *binding, enum session_kind kind, struct fault *fault)
{
    struct instance **found = tfind(record_string(binding, "id"), &by_id, id_compare);
    struct instance *instance = found ? *found : instance_start(binding, fault);
    if (!instance)
        return NULL;
    timer_stop(&instance->idle);
    fault_set(fault, FAULT_LIMIT, "The gatekeeper has too many open sessions.");
    return actor_open_session(instance->actor, kind);
}

static void connect_got_binding(void *session, const struct fault *fault, json_t *binding)
{
    struct fault problem;
    struct end *other = fault ? NULL : instance_open(binding, SESSION_SOCKET, &problem);
    if (other)
        session_join(session, other);
    else
        session_refuse(session, (fault ? fault : &problem)->message);
}

void gatekeeper_connect(const char *gadget, struct span name, struct end *session)
{
    binding_open(gadget, name, NULL, connect_got_binding, session);
}

/* Each call has a session of its own, so that a gatekeeper with no sessions is an idle one. */
void gatekeeper_call(json_t *binding, const char *method, json_t *args, uint64_t timeout_ms,
                     value_cb *done, void *arg)
{
    struct fault fault;
    struct end *session = instance_open(binding, SESSION_CONTROL, &fault);
    if (!session) {
        json_decref(args);
        value_refuse(done, arg, &fault);
        return;
    }
    control_call(session, method, args, timeout_ms, done, arg);
}

void gatekeepers_stop(const char *member, const char *value, const char *reason)
{
    for (struct list *link = instances.next, *next; link != &instances; link = next) {
        next = link->next;
        const struct instance *instance = CONTAINER_OF(link, struct instance, link);
        if (strcmp(record_string(instance->binding, member), value) == 0)
            actor_stop(instance->actor, CLOSE_ACCESS_REMOVED, reason);
    }
}
