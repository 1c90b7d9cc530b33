#include "cosd/actors/drivers.h"

#include <search.h>
#include <stdlib.h>

#include "cosd/actors/actor.h"
#include "cosd/actors/control_call.h"
#include "cosd/channels/port_end.h"
#include "cosd/settings.h"
#include "kernel/bindings/bindings.h"
#include "kernel/core/logs.h"
#include "kernel/host/host.h"
#include "kernel/manifests/registry.h"
#include "store/redis/query.h"

struct driver {
    char id[ID_SIZE]; /* the binding's, and the key in `by_id`; or one of its own */
    struct list link;
    json_t *binding;
    struct actor *actor;
    bool has_host;
    struct timer idle;
};

static void *by_id;
static struct list drivers = LIST_OF(drivers);

static void on_log(void *arg, struct span level, struct span text)
{
    const struct driver *driver = arg;
    const char *gadget = record_string(driver->binding, "gadget");
    struct buf line = { 0 };
    buf_printf(&line, "env.%s: ", record_string(driver->binding, "name"));
    buf_put_span(&line, text);
    /* Any other actor may hold what the gadget's observers have not been verified against. */
    if (json_object_get(driver->binding, "id"))
        log_append(gadget, LOG_SERVER, level, buf_span(&line));
    buf_free(&line);
}

static void idle_too_long(void *arg)
{
    const struct driver *driver = arg;
    actor_stop(driver->actor, CLOSE_NORMAL, "The gatekeeper was idle.");
}

static void on_idle(void *arg)
{
    struct driver *driver = arg;
    bool kept = json_object_get(driver->binding, "id");
    seat_set_idle(actor_seat(driver->actor), true);
    timer_start(&driver->idle, kept ? settings.idle_timeout_ms : 0, idle_too_long, driver);
}

static void driver_free(void *arg)
{
    struct driver *driver = arg;
    actor_free(driver->actor);
    json_decref(driver->binding);
    timer_stop(&driver->idle);
    free(driver);
}

static void on_stopped(void *arg, uint16_t code, const char *reason)
{
    struct driver *driver = arg;
    if (code == CLOSE_FAILED)
        on_log(driver, SPAN("error"), span_of(reason));
    tdelete(driver, &by_id, id_compare);
    list_remove(&driver->link);
    timer_start(&driver->idle, 0, driver_free, driver);
}

static void on_connect(void *arg, struct span name, struct end *session)
{
    struct driver *driver = arg;
    if (driver->has_host || !span_is(name, "host")) {
        session_refuse(session, "A gatekeeper has one session, to its host.");
        return;
    }
    driver->has_host = true;
    struct rpc_limits limits = control_limits();
    struct cap *host = host_serve(driver->binding);
    session_join(session,
                 port_end_new(&(struct port_end_config){ .main = host, .limits = &limits }, NULL));
    cap_unref(host);
}

static struct driver *driver_start(json_t *binding, struct fault *fault)
{
    /* With no `request` handler, any use of storage kills it. */
    static const struct actor_events events = {
        .log = on_log, .idle = on_idle, .stopped = on_stopped, .connect = on_connect
    };
    const char *name = record_string(binding, "gatekeeper");
    const struct gatekeeper *gatekeeper = gatekeeper_find(span_of(name));
    struct driver *driver = xcalloc(1, sizeof *driver);
    if (gatekeeper)
        driver->actor = actor_spawn(&events, driver, fault);
    else
        fault_set(fault, FAULT_UNAVAILABLE, "The gatekeeper %s is not installed.", name);
    if (!driver->actor ||
        !seat_assign(actor_seat(driver->actor), record_string(binding, "user"), fault)) {
        if (driver->actor)
            actor_free(driver->actor);
        free(driver);
        return NULL;
    }
    driver->binding = json_incref(binding);
    id_copy(driver->id, record_string(binding, "id"));
    if (!*driver->id)
        id_generate(driver->id, sizeof driver->id);
    tsearch(driver, &by_id, id_compare);
    list_append(&drivers, &driver->link);

    json_t *config = json_pack("{sO?sO?sb}", "resource", json_object_get(binding, "resource"),
                               "service", json_object_get(binding, "service"), "anonymous",
                               !*record_string(binding, "account"));
    actor_add_file(driver->actor, "server.js", gatekeeper->code);
    actor_start_gatekeeper(driver->actor, config);
    json_decref(config);
    return driver;
}

/* The end is to be joined or discarded at once. NULL, with `fault`, if there is none to be had. */
static struct end *driver_open(json_t *binding, enum session_kind kind, struct fault *fault)
{
    struct driver **found = tfind(record_string(binding, "id"), &by_id, id_compare);
    struct driver *driver = found ? *found : driver_start(binding, fault);
    if (!driver)
        return NULL;
    timer_stop(&driver->idle);
    fault_set(fault, FAULT_LIMIT, "The gatekeeper has too many open sessions.");
    return actor_open_session(driver->actor, kind);
}

static void connect_got_binding(void *session, const struct fault *fault, json_t *binding)
{
    struct fault problem;
    struct end *other = fault ? NULL : driver_open(binding, SESSION_SOCKET, &problem);
    if (other)
        session_join(session, other);
    else
        session_refuse(session, (fault ? fault : &problem)->message);
}

void driver_connect(const char *gadget, struct span name, struct end *session)
{
    binding_open(gadget, name, NULL, connect_got_binding, session);
}

/* Each call has a session of its own, so that a gatekeeper with no sessions is an idle one. */
void driver_call(json_t *binding, const char *method, json_t *args, uint64_t timeout_ms,
                 value_cb *done, void *arg)
{
    struct fault fault;
    struct end *session = driver_open(binding, SESSION_CONTROL, &fault);
    if (!session) {
        json_decref(args);
        done(arg, &fault, NULL);
        return;
    }
    control_call(session, method, args, timeout_ms, done, arg);
}

void drivers_stop(const char *member, const char *value, const char *reason)
{
    for (struct list *link = drivers.next, *next; link != &drivers; link = next) {
        next = link->next;
        const struct driver *driver = CONTAINER_OF(link, struct driver, link);
        if (strcmp(record_string(driver->binding, member), value) == 0)
            actor_stop(driver->actor, CLOSE_ACCESS_REMOVED, reason);
    }
}
