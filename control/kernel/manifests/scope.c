#include "kernel/manifests/scope.h"

#include "kernel/core/text.h"
#include "kernel/manifests/message.h"
#include "kernel/manifests/registry.h"
#include "kernel/manifests/template.h"
#include "kernel/manifests/tools.h"
#include "outbound/http.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"

/* A way to put a call in a JSON body: the body's members. */
struct envelope {
    const char *call, *others[3];
};

static const struct envelope graphql = { "query", { "variables", "operationName" } };
static const struct envelope jsonrpc = { "method", { "jsonrpc", "id", "params" } };

static bool method_fits(const char *declared, const char *method)
{
    return strcmp(declared, method) == 0 || strcmp(declared, "*") == 0 ||
           (strcmp(declared, "GET") == 0 && strcmp(method, "HEAD") == 0);
}

/* `pattern` may end in {...}. */
static bool text_fits(struct span pattern, json_t *values, struct span text)
{
    const char *rest = strstr(pattern.data, "{...}");
    struct buf wanted = { 0 };
    template_expand(&wanted,
                    rest ? (struct span){ pattern.data, (size_t)(rest - pattern.data) } : pattern,
                    values);
    bool fits = span_take_prefix(&text, buf_cstring(&wanted)) && (rest || !text.len);
    buf_free(&wanted);
    return fits;
}

static bool query_fits(json_t *patterns, json_t *values, struct span query)
{
    /* Some servers also split a query at semicolons. */
    bool fits = !patterns || !memchr(query.data, ';', query.len);
    struct buf text = { 0 };
    const char *name;
    json_t *pattern;
    json_object_foreach (patterns, name, pattern)
        fits = fits && url_find_param(query, name, &text) == 1 &&
               text_fits(value_span(pattern), values, buf_span(&text));
    buf_free(&text);
    return fits;
}

/* What a request is judged against. */
struct bounds {
    const struct resource *resource;
    json_t *values; /* of the templates' names */
    enum access_kind access;
};

static bool variables_fit(json_t *patterns, json_t *values, const json_t *variables)
{
    bool fits = true;
    const char *name;
    json_t *pattern;
    json_object_foreach (patterns, name, pattern)
        fits = fits && json_is_string(json_object_get(variables, name)) &&
               text_fits(value_span(pattern), values, value_span(json_object_get(variables, name)));
    return fits;
}

/* The body, if the service cannot take it for anything but this JSON. */
static json_t *parse_body(const struct http_request *request)
{
    const json_t *headers = request->headers;
    struct span type = span_of(record_string(headers, "content-type")), body = request->body;
    if (!body.len || body.len > HTTP_RECORD_MAX || json_object_get(headers, "content-encoding") ||
        !(text_equal_folded(type, SPAN("application/json")) ||
          text_equal_folded(type, SPAN("application/json; charset=utf-8"))))
        return NULL;
    return json_loadb(body.data, body.len, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
}

static bool call_fits(const struct allowance *rule, const struct bounds *bounds,
                      const struct http_request *request)
{
    const struct envelope *envelope = rule->graphql ? &graphql : &jsonrpc;
    const json_t *calls = rule->graphql ? rule->graphql : rule->jsonrpc;
    json_t *body = parse_body(request);
    bool listed = false;
    for (size_t i = 0; i < json_array_size(calls); i++)
        listed |= json_equal(json_array_get(calls, i), json_object_get(body, envelope->call));
    /* Any other member, such as "Method", might be what the service reads. */
    size_t known = 1;
    for (size_t i = 0; i < COUNT_OF(envelope->others) && envelope->others[i]; i++)
        known += json_object_get(body, envelope->others[i]) != NULL;
    bool fits =
        listed && known == json_object_size(body) &&
        variables_fit(rule->variables, bounds->values, json_object_get(body, "variables")) &&
        tools_allow(bounds->resource ? bounds->resource->tools : NULL, body,
                    bounds->access == ACCESS_READ);
    json_decref(body);
    return fits;
}

static bool rule_fits(const struct allowance *rule, const struct bounds *bounds,
                      const struct http_request *request)
{
    json_t *values = bounds->values;
    bool planned = bounds->access == ACCESS_PLAN;
    struct url_parts url = url_split(request->url);

    if (!method_fits(rule->method, request->method) ||
        !template_matches(rule->url, values, url.without_query, planned) ||
        !query_fits(rule->query, values, url.query))
        return false;
    /* A plan need not have its body or headers yet. */
    bool early =
        planned && !(request->body.data && json_object_get(request->headers, "content-type"));
    /* A query could carry another call. */
    return (!rule->graphql && !rule->jsonrpc) ||
           ((rule->query || !url.query.len) && (early || call_fits(rule, bounds, request)));
}

static struct allowances rules_of(const struct gatekeeper *gatekeeper,
                                  const struct resource *resource, bool reads)
{
    const struct resource_kind *kind =
        resource ? ARRAY_FIND(gatekeeper->resources, kind, resource->kind) : NULL;
    if (kind)
        return reads ? kind->reads : kind->writes;
    return reads && !resource ? gatekeeper->account_reads : (struct allowances){ 0 };
}

static bool overrides_method(const char *url)
{
    struct buf value = { 0 };
    bool found = url_find_param(url_split(url).query, "_method", &value) > 0;
    buf_free(&value);
    return found;
}

static const struct allowance *find_rule(const struct gatekeeper *gatekeeper,
                                         const struct scope *scope, enum access_kind access,
                                         const struct http_request *request)
{
    struct allowances rules = rules_of(gatekeeper, scope->resource, access == ACCESS_READ);
    const struct allowance *found = NULL;
    json_t *values = json_object();
    json_object_update(values, scope->resource ? scope->resource->params : NULL);
    json_object_update_new(values, scope->service ? record_write(&scope->service->record) : NULL);
    FOR_EACH (rule, rules)
        if (!found && rule_fits(rule, &(struct bounds){ scope->resource, values, access }, request))
            found = rule;
    json_decref(values);
    return found;
}

static bool is_declared(const struct gatekeeper *gatekeeper, const struct scope *scope,
                        enum access_kind access, const struct http_request *request)
{

    const char *method = request->method, *url = request->url;
    bool reads = access == ACCESS_READ;
    if (!url_is_web(span_of(url)))
        return gatekeeper->store && scope->resource &&
               (reads ? strcmp(method, "GET") == 0
                      : strcmp(method, "PUT") == 0 || strcmp(method, "DELETE") == 0);
    return !overrides_method(url) && find_rule(gatekeeper, scope, access, request);
}

enum call_kind scope_call_kind(const struct scope *scope, const json_t *request)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    struct http_request parts = message_parts(request);
    const struct allowance *rule =
        gatekeeper ? find_rule(gatekeeper, scope, ACCESS_WRITE, &parts) : NULL;
    if (rule && rule->graphql)
        return CALL_GRAPHQL;
    return rule && rule->jsonrpc ? CALL_JSONRPC : CALL_NONE;
}

json_t *scope_check(const struct scope *scope, enum access_kind access, json_t *request,
                    struct fault *fault)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    if (!gatekeeper) {
        fault_set(fault, FAULT_NOT_FOUND, "The gatekeeper is no longer installed.");
        return NULL;
    }
    const char *header = gatekeeper->token ? gatekeeper->token->header : "";
    json_t *normal = message_normalize(request, header, access == ACCESS_PLAN, fault);
    struct http_request parts = message_parts(normal);
    if (!normal || is_declared(gatekeeper, scope, access, &parts))
        return normal;

    fault_set(fault, FAULT_DENIED, "%s %.250s is not a declared %s of %.250s.", parts.method,
              parts.url, access == ACCESS_READ ? "read" : "write",
              scope->resource ? scope->resource->url : "the account");
    json_decref(normal);
    return NULL;
}

bool scope_url_is_planned(const char *planned, const char *url)
{
    const char *query = planned + strcspn(planned, "?");
    for (const char *at = planned; at < query;) {
        if (strncmp(at, "/{}", 3) != 0 || !url_is_web(span_of(planned))) {
            if (*at++ != *url++)
                return false;
            continue;
        }
        /* An id has no escapes, so it cannot stand for more segments at the service. */
        size_t len = *url == '/' ? strcspn(url + 1, "/?%;") : 0;
        if (!len)
            return false;
        at += 3;
        url += 1 + len;
    }
    return strcmp(query, url) == 0;
}
