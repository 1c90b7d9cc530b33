/* cosd: the kernel. It takes no arguments; docs/settings.md describes its environment. */
#include <stdlib.h>
#include <sys/resource.h>

#include "cosd/actors/decoder.h"
#include "cosd/actors/gatekeepers.h"
#include "cosd/actors/quota.h"
#include "cosd/actors/runner.h"
#include "cosd/actors/spawner.h"
#include "cosd/actors/trial.h"
#include "cosd/actors/usage.h"
#include "cosd/blueprints.h"
#include "cosd/callers/gadget_call.h"
#include "cosd/callers/snippets.h"
#include "cosd/callers/waker.h"
#include "cosd/channels/request.h"
#include "cosd/config/settings.h"
#include "cosd/config/version.h"
#include "cosd/identity/identify.h"
#include "cosd/link/link.h"
#include "cosd/link/link_tls.h"
#include "cosd/link/listener.h"
#include "cosd/node.h"
#include "cosd/nodes/cutoff.h"
#include "cosd/nodes/forwarded.h"
#include "cosd/operator/maintenance.h"
#include "cosd/operator/scrape.h"
#include "cosd/outside.h"
#include "cosd/routes/export.h"
#include "cosd/routes/routes.h"
#include "cosd/supervisor.h"
#include "kernel/actions/applier.h"
#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/rechecks.h"
#include "kernel/sharing/reviews.h"
#include "loop/report.h"
#include "rpc/cap.h"
#include "store/admin/audit.h"
#include "store/admin/timekeeper.h"
#include "store/nodes/heartbeat.h"
#include "store/nodes/limits.h"
#include "store/storage/alarms.h"

enum { SHUTDOWN_WAIT_MS = 5000 };

static struct listener link_listener, node_listener, operator_listener;

static void code_changed(const char *gadget)
{
    runner_stop(gadget, CLOSE_RESTART, "The gadget's code has changed.");
}

static void gadget_deleted(const char *gadget)
{
    runner_stop(gadget, CLOSE_ACCESS_REMOVED, "The gadget has been deleted.");
    gatekeepers_stop(BY_GADGET, gadget, "The gadget has been deleted.");
    alarms_remove(gadget);
}

static void user_suspended(const char *user)
{
    requests_suspend(user);
    runners_stop_suspended_alarms();
    snippets_stop_revoked();
}

static void tokens_revoked(void)
{
    requests_end_revoked();
    snippets_stop_revoked();
}

/* Redis may come back without its latest writes, which the actors' caches would still show. */
static void redis_lost(void)
{
    runners_stop(CLOSE_RESTART, "The connection to Redis was lost.");
}

static void serve_request(struct request *request)
{
    if (request_field(request, "forward").data)
        serve_forwarded(request);
    else
        route_request(request);
}

static void start_listening(void)
{
    links_serve(serve_request);
    char *operator_path = xasprintf("%s/cosctl.sock", settings.data);
    /* Whoever can open the link is believed about identity, so it is for nginx's group only. */
    if (settings.listen_path)
        listener_open(&link_listener, settings.listen_path, 0660, link_accept);
    else
        listener_open_tcp(&link_listener, settings.listen_tcp, link_tls_accept);
    if (settings.node_listen)
        listener_open_tcp(&node_listener, settings.node_listen, link_tls_accept);
    listener_open(&operator_listener, operator_path, 0600, link_accept_operator);
    free(operator_path);
    usage_open();
    report_event(LEVEL_INFO, "started", "version", cos_version, "node", store_node(), NULL);
    supervisor_notify_ready();
    waker_start();
    reviews_wake();
    rechecks_start();
    appliers_start();
}

/* An archive needs an actor, and no request may find a blueprint missing that is yet to come. */
static void install_blueprints(void)
{
    blueprints_install(start_listening);
}

static void shutdown_finish(void *arg)
{
    requests_abort(CLOSE_GOING_AWAY, "The server is shutting down.");
    loop_stop();
}

static void shutdown_left_redis(void *arg, const struct fault *fault, json_t *value)
{
    shutdown_finish(NULL);
}

/* Called once for the gadgets, and once for the actions that were being applied. */
static void shutdown_stopped_part(void *arg, const struct fault *fault, json_t *value)
{
    static int parts = 2;
    if (!--parts)
        node_leave(shutdown_left_redis, NULL);
}

static void shutdown_begin(uv_signal_t *handle, int number)
{
    static struct timer deadline;
    if (deadline.handle)
        return;
    report_event(LEVEL_INFO, "stopping", NULL);
    timer_start(&deadline, SHUTDOWN_WAIT_MS, shutdown_finish, NULL);
    listener_close(&link_listener);
    listener_close(&node_listener);
    listener_close(&operator_listener);
    waker_stop();
    appliers_stop(shutdown_stopped_part, NULL);
    runners_shut_down(shutdown_stopped_part, NULL);
}

static void prepare_process(void)
{
    static const int stop_signals[] = { SIGTERM, SIGINT };
    static uv_signal_t handles[COUNT_OF(stop_signals)];
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(uv_default_loop(), &handles[i]);
        uv_signal_start(&handles[i], shutdown_begin, stop_signals[i]);
    }
    signal(SIGPIPE, SIG_IGN);

    /* Each running gadget takes two descriptors. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return printf("cosd %s\n", cos_version) < 0;
    if (argc > 1)
        report_fatal(
            "the only argument is --version; the settings are COS_* environment variables");
    json_set_alloc_funcs(xmalloc, free);
    settings_load();
    outside_load();
    identify_load();
    if (*settings.link_key_file)
        link_tls_load(settings.link_key_file);
    const char *node = node_claim(settings.data);
    prepare_process();
    kernel = (struct kernel){ .public_url = settings.public_url,
                              .admins = settings.admins,
                              .login_lifetime_ms = settings.login_lifetime_ms,
                              .session_lifetime_ms = settings.session_lifetime_ms,
                              .group_lifetime_ms = settings.group_lifetime_ms,
                              .idle_timeout_ms = settings.idle_timeout_ms,
                              .blueprint_quota = settings.blueprint_quota,
                              .user_gadgets = settings.user_gadgets,
                              .decoder_start = decoder_start,
                              .decoder_stop = actor_free,
                              .code_try = trial_run,
                              .code_compile = trial_compile,
                              .code_changed = code_changed,
                              .gadget_deleted = gadget_deleted,
                              .access_lost = observers_evict,
                              .verify_timeout_ms = settings.verify_timeout_ms,
                              .verify_lifetime_ms = settings.verify_lifetime_ms,
                              .user_suspended = user_suspended,
                              .token_lifetime_ms = settings.token_lifetime_ms,
                              .tokens_revoked = tokens_revoked,
                              .snippet_run = snippet_run,
                              .snippets_stop = snippets_stop,
                              .gadget_call = control_call_gadget,
                              .bindings_changed = runner_set_bindings,
                              .gatekeeper_call = gatekeeper_call,
                              .gatekeepers_stop = gatekeepers_stop,
                              .export_formats = export_list };
    cutoff_open();
    node_join((struct store_config){ .address = &settings.redis,
                                     .prefix = settings.redis_prefix,
                                     .node = node,
                                     .link = node_address(),
                                     .lost = redis_lost },
              runners_verify);
    quotas_open();
    maintenance_open();
    modes_watch();
    limits_open();
    timekeeper_start();
    audit_open((struct audit_bounds){ settings.audit_retention_ms, settings.audit_entries,
                                      settings.audit_size });
    scrape_listen();
    spawner_start(install_blueprints);
    loop_run(cap_run);
    return EXIT_SUCCESS;
}
