#include "cosd/routes/routes.h"

#include <ctype.h>

#include "cosd/actors/runner.h"
#include "cosd/channels/body_end.h"
#include "cosd/config/settings.h"
#include "cosd/identity/credentials.h"
#include "cosd/identity/identify.h"
#include "cosd/nodes/cutoff.h"
#include "cosd/nodes/locate.h"
#include "cosd/operator/doctor.h"
#include "cosd/operator/maintenance.h"
#include "cosd/operator/metrics.h"
#include "cosd/routes/consent_route.h"
#include "cosd/routes/export.h"
#include "cosd/routes/resume_route.h"
#include "kernel/blueprints/app.h"
#include "kernel/calls/guestbook.h"
#include "kernel/identity/signin.h"
#include "kernel/observers/view.h"
#include "store/nodes/recall.h"
#include "store/redis/store.h"

enum { LOGIN_BODY_MAX = 1024 };

static void health_checked(void *request, const struct fault *fault, json_t *value)
{
    if (fault) {
        request_fail(request, fault);
        return;
    }
    request_set(request, "header:content-type", SPAN("text/plain; charset=utf-8"));
    request_join(request, body_end_new(SPAN("ok\n"), NULL), SIZE_MAX);
}

static void serve_health(struct request *request)
{
    store_ping(health_checked, request);
}

static void login_redeemed(void *request, const struct fault *fault, json_t *session)
{
    if (fault) {
        request_fail(request, fault);
        return;
    }
    const char *gadget = record_string(session, "gadget");
    char *body = xasprintf("{\"next\":\"/%s%s\"}", *gadget ? "g/" : "", gadget);
    cookie_set(request, SESSION_COOKIE, record_string(session, "secret"),
               settings.session_lifetime_ms);
    request_set(request, "header:content-type", SPAN("application/json"));
    request_join(request, body_end_new(span_of(body), body), SIZE_MAX);
}

static void login_got_body(struct request *request, struct span body)
{
    while (body.len && isspace((unsigned char)body.data[body.len - 1]))
        body.len--;
    signin_redeem_link(body, login_redeemed, request);
}

static void serve_login(struct request *request)
{
    request_read_body(request, LOGIN_BODY_MAX, login_got_body);
}

static void logout_finish(void *request, const struct fault *fault, json_t *value)
{
    if (fault) {
        request_fail(request, fault);
        return;
    }
    cookie_set(request, SESSION_COOKIE, "", 0);
    request_finish(request, 204);
}

static void logout_ended(void *request, const struct fault *fault, struct login *session)
{
    char hash[HASH_SIZE];
    id_hash(hash, credentials_of(request).cookie);
    requests_sign_out(hash);
    if (session || fault)
        recall(RECALL_SESSION, json_pack("{ss}", "hash", hash), fault, NULL, logout_finish,
               request);
    else
        logout_finish(request, NULL, NULL);
}

static void serve_logout(struct request *request)
{
    struct span cookie = credentials_of(request).cookie;
    if (cookie.data)
        signin_end_session(cookie, logout_ended, request);
    else
        logout_finish(request, NULL, NULL);
}

static void shell_send(struct request *request, const char *title)
{
    request_set(request, "gadget", span_of(request->gadget));
    request_set(request, "page", SPAN("shell"));
    request_set(request, "title", span_of(title));
    request_finish(request, 200);
}

static void shell_opened(void *request, const struct fault *fault, struct access *access)
{
    if (fault)
        request_fail(request, fault);
    else
        shell_send(request, access->gadget->title);
}

/* The shell holds nothing of the gadget's. It says what is in the way, and waits for that to end.
 */
static void shell_glimpsed(void *request, const struct fault *fault, struct access *access)
{
    if (!fault || fault->code != FAULT_UNVERIFIED) {
        shell_opened(request, fault, access);
        return;
    }
    if (!fault_is(fault, CAUSE_TIMEOUT))
        request_set(request, "refused", SPAN(""));
    shell_send(request, "Checking your access");
}

static void serve_shell(struct request *request)
{
    struct span accept = request_field(request, "header:accept");
    bool browser = accept.len && memmem(accept.data, accept.len, "text/html", strlen("text/html"));
    (browser ? gadget_glimpse : gadget_visit)(request->who, span_of(request->gadget),
                                              browser ? shell_glimpsed : shell_opened, request);
}

static void app_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct request *request = arg;
    if (!fault) {
        id_copy(request->gadget, access->gadget->id);
        serve_shell(request);
    } else if (fault->code == FAULT_INVALID) {
        request_refuse(request, 409, fault->message);
    } else {
        request_fail(request, fault);
    }
}

/* Only `cos_app` names a blueprint. */
static void serve_app(struct request *request)
{
    struct span blueprint = request_field(request, "app");
    if (blueprint.len)
        app_open(request->who, blueprint, app_opened, request);
    else
        request_refuse(request, 404, "There is no such page.");
}

static void rpc_connected(void *arg, const struct fault *fault, struct end *session)
{
    struct request *request = arg;
    if (fault) {
        (fault_is(fault, CAUSE_SHUTDOWN) ? request_decline : request_fail)(request, fault);
        return;
    }
    if (!request->upgrade)
        request_set(request, "header:content-type", SPAN(BATCH_CONTENT_TYPE));
    resume_join(request, session, settings.max_message, runner_version(request->gadget));
}

static void rpc_opened(void *arg, const struct fault *fault, struct access *access)
{
    struct request *request = arg;
    if (fault) {
        request_fail(request, fault);
        return;
    }
    request_set(request, "gadget", span_of(request->gadget));
    request_hold_pass(request, access);
    request_show_presence(request);
    if (resume_serve(request))
        return;
    enum session_kind kind = !request->upgrade                            ? SESSION_BATCH
                             : request_field(request, "collections").data ? SESSION_COLLECTIONS
                                                                          : SESSION_SOCKET;
    locate_connect(request->gadget, kind, guest_of(request->who), rpc_connected, request);
}

static void serve_rpc(struct request *request)
{
    gadget_visit(request->who, span_of(request->gadget), rpc_opened, request);
}

enum verb { VERB_GET = 1, VERB_POST = 2, VERB_SOCKET = 4, VERB_OTHER = 8 };

enum audience {
    FOR_ALL,       /* credentials are not looked at */
    FOR_STRANGERS, /* too, though a bad credential is refused */
    FOR_SIGNED_IN, /* but not for agents */
    FOR_AGENTS_TOO,
    FOR_OPERATOR, /* it is not there for nginx, and needs no Redis to decide that */
};

/* A `*` in a path stands for a gadget's id, and a `+` for all the rest. */
static const struct route {
    const char *path;
    unsigned verbs;
    enum audience audience;
    void (*serve)(struct request *request);
} routes[] = {
    { "/g/*/rpc", VERB_SOCKET | VERB_POST, FOR_AGENTS_TOO, serve_rpc },
    { "/g/*/export/+", VERB_GET, FOR_SIGNED_IN, serve_export },
    { "/g/*", VERB_GET, FOR_SIGNED_IN, serve_shell },
    { "/app", VERB_GET, FOR_SIGNED_IN, serve_app },
    { "/api", VERB_SOCKET | VERB_POST, FOR_STRANGERS, serve_api },
    { "/", VERB_GET, FOR_ALL, serve_index },
    { "/connectors", VERB_GET, FOR_ALL, serve_index },
    { "/admin", VERB_GET, FOR_ALL, serve_index },
    { "/agents", VERB_GET, FOR_ALL, serve_index },
    { "/approvals", VERB_GET, FOR_ALL, serve_index },
    { "/login", VERB_GET, FOR_ALL, serve_index },
    { "/login", VERB_POST, FOR_ALL, serve_login },
    { "/share", VERB_GET, FOR_ALL, serve_index },
    { "/logout", VERB_POST, FOR_ALL, serve_logout },
    { "/verify", VERB_GET, FOR_ALL, serve_index },
    { "/oauth/start", VERB_POST, FOR_SIGNED_IN, serve_oauth_start },
    { "/oauth/callback", VERB_GET, FOR_ALL, serve_nested_index },
    { "/oauth/finish", VERB_POST, FOR_SIGNED_IN, serve_oauth_finish },
    { "/mcp", VERB_GET | VERB_POST | VERB_OTHER, FOR_ALL, serve_mcp }, /* it asks for a token */
    { "/mcp/register", VERB_POST, FOR_ALL, serve_register },
    { "/mcp/token", VERB_POST, FOR_ALL, serve_token },
    { "/mcp/revoke", VERB_POST, FOR_ALL, serve_revoke },
    { "/oauth/authorize", VERB_GET, FOR_ALL, serve_nested_index },
    { "/oauth/consent", VERB_POST, FOR_SIGNED_IN, serve_consent },
    { "/.well-known/oauth-protected-resource", VERB_GET, FOR_ALL, serve_resource_metadata },
    { "/.well-known/oauth-protected-resource/mcp", VERB_GET, FOR_ALL, serve_resource_metadata },
    { "/.well-known/oauth-authorization-server", VERB_GET, FOR_ALL, serve_oauth_metadata },
    { "/.well-known/openid-configuration", VERB_GET, FOR_ALL, serve_openid_metadata },
    { "/.well-known/jwks.json", VERB_GET, FOR_ALL, serve_no_keys },
    { "/assets/+", VERB_GET, FOR_ALL, serve_asset },
    { "/healthz", VERB_GET, FOR_ALL, serve_health },
    { "/metrics", VERB_GET, FOR_OPERATOR, serve_metrics },
    { "/maintenance", VERB_SOCKET, FOR_OPERATOR, serve_maintenance },
    { "/doctor", VERB_GET, FOR_OPERATOR, serve_doctor },
};

static bool route_matches(const struct route *route, struct span path, struct span *id)
{
    for (const char *at = route->path; *at; at++) {
        if (*at == '+')
            return path.len > 0;
        if (*at == '*' && path.len) {
            const char *slash = memchr(path.data, '/', path.len);
            span_take(&path, slash ? (size_t)(slash - path.data) : path.len, id);
        } else if (!span_take_prefix(&path, (char[]){ *at, '\0' })) {
            return false;
        }
    }
    return !path.len;
}

static unsigned verb_of(const struct request *request)
{
    struct span method = request_field(request, "method");
    if (request->upgrade)
        return VERB_SOCKET;
    if (span_is(method, "GET") || span_is(method, "HEAD"))
        return VERB_GET;
    return span_is(method, "POST") ? VERB_POST : VERB_OTHER;
}

/* Also names the request's gadget. With no route, `verbs` has those that the path does take. */
static const struct route *route_of(struct request *request, unsigned *verbs)
{
    struct span path = request_field(request, "path");
    *verbs = 0;
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        struct span id = { 0 };
        if (!route_matches(route, path, &id) ||
            (route->audience == FOR_OPERATOR && !request->operator_socket))
            continue;
        if (id.data && id_valid(id))
            memcpy(request->gadget, id.data, id.len);
        if (route->verbs & verb_of(request))
            return route;
        *verbs |= route->verbs;
    }
    return NULL;
}

static void refuse_verb(struct request *request, unsigned verbs)
{
    const char *allow = !(verbs & VERB_GET) ? "POST"
                        : verbs & VERB_POST ? "GET, HEAD, POST"
                                            : "GET, HEAD";
    request_set(request, "header:allow", span_of(allow));
    request_refuse(request, 405,
                   verbs & VERB_SOCKET ? "This address takes a WebSocket or a POST."
                                       : "This address does not take that method.");
}

static void route_got_principal(void *arg, const struct fault *fault, struct principal *who)
{
    struct request *request = arg;
    unsigned verbs;
    const struct route *route = route_of(request, &verbs);
    if (who)
        request_set_principal(request, who);
    if (fault || (!who && route->audience >= FOR_SIGNED_IN))
        request_fail(request, fault ? fault : &fault_signed_out);
    else if (route->audience == FOR_SIGNED_IN && who->kind == PRINCIPAL_AGENT)
        request_refuse(request, 403, "An agent cannot use this address.");
    else
        route->serve(request);
}

/* The Workshop's pages still load without it, and say what is wrong. */
static bool needs_redis(const struct route *route)
{
    return route->audience != FOR_ALL || route->verbs != VERB_GET || route->serve == serve_health;
}

void route_request(struct request *request)
{
    const struct fault *unfit = runners_are_closing() ? &fault_shutting_down : cutoff_fault();
    unsigned verbs;
    const struct route *route = route_of(request, &verbs);
    if (!route && verbs) {
        refuse_verb(request, verbs);
    } else if (!route) {
        request_refuse(request, 404, "There is no such page.");
    } else if (unfit && !request->operator_socket && needs_redis(route)) {
        request_decline(request, unfit);
    } else if (route->audience == FOR_OPERATOR && request_field(request, "as").data) {
        request_refuse(request, 403, "Only the operator may do that.");
    } else if (route->audience == FOR_ALL || route->audience == FOR_OPERATOR) {
        route->serve(request);
    } else {
        identify(request, route_got_principal);
    }
}
