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

/* A way to put a call in a JSON body: the rule's list of calls, and the body's members. */
static const struct envelope {
    const char *list, *call, *others[3];
} envelopes[] = {
    { "graphql", "query", { "variables", "operationName" } },
    { "jsonrpc", "method", { "jsonrpc", "id", "params" } },
};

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
    const json_t *resource;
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
static json_t *parse_body(const json_t *request)
{
    const json_t *headers = json_object_get(request, "headers");
    struct span type = span_of(record_string(headers, "content-type")), body = { 0 };
    value_get_bytes(json_object_get(request, "body"), &body);
    if (!body.len || body.len > HTTP_RECORD_MAX || json_object_get(headers, "content-encoding") ||
        !(text_equal_folded(type, SPAN("application/json")) ||
          text_equal_folded(type, SPAN("application/json; charset=utf-8"))))
        return NULL;
    return json_loadb(body.data, body.len, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
}

static bool call_fits(const struct envelope *envelope, const json_t *rule,
                      const struct bounds *bounds, const json_t *request)
{
    const json_t *calls = json_object_get(rule, envelope->list);
    json_t *body = parse_body(request);
    bool listed = false;
    for (size_t i = 0; i < json_array_size(calls); i++)
        listed |= json_equal(json_array_get(calls, i), json_object_get(body, envelope->call));
    /* Any other member, such as "Method", might be what the service reads. */
    size_t known = 1;
    for (size_t i = 0; i < COUNT_OF(envelope->others) && envelope->others[i]; i++)
        known += json_object_get(body, envelope->others[i]) != NULL;
    bool fits = listed && known == json_object_size(body) &&
                variables_fit(json_object_get(rule, "variables"), bounds->values,
                              json_object_get(body, "variables")) &&
                tools_allow(bounds->resource, body, bounds->access == ACCESS_READ);
    json_decref(body);
    return fits;
}

static bool rule_fits(const json_t *rule, const struct bounds *bounds, const json_t *request)
{
    json_t *values = bounds->values;
    bool planned = bounds->access == ACCESS_PLAN;
    struct url_parts url = url_split(record_string(request, "url"));
    json_t *query = json_object_get(rule, "query");
    if (!method_fits(record_string(rule, "method"), record_string(request, "method")) ||
        !template_matches(record_string(rule, "url"), values, url.without_query, planned) ||
        !query_fits(query, values, url.query))
        return false;
    /* A plan need not have its body or headers yet. */
    bool early = planned && !(json_object_get(request, "body") &&
                              json_object_get(json_object_get(request, "headers"), "content-type"));
    for (size_t i = 0; i < COUNT_OF(envelopes); i++) {
        /* A query could carry another call. */
        if (json_object_get(rule, envelopes[i].list))
            return (query || !url.query.len) &&
                   (early || call_fits(&envelopes[i], rule, bounds, request));
    }
    return true;
}

static const json_t *rules_of(const json_t *manifest, const json_t *resource, bool reads)
{
    if (!json_is_object(resource))
        return reads ? json_object_get(manifest, "accountReads") : NULL;
    const json_t *kinds = json_object_get(manifest, "resources");
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        const json_t *kind = json_array_get(kinds, i);
        if (json_equal(json_object_get(kind, "kind"), json_object_get(resource, "kind")))
            return json_object_get(kind, reads ? "reads" : "writes");
    }
    return NULL;
}

static bool overrides_method(const char *url)
{
    struct buf value = { 0 };
    bool found = url_find_param(url_split(url).query, "_method", &value) > 0;
    buf_free(&value);
    return found;
}

static const json_t *find_rule(const struct gatekeeper *gatekeeper, const json_t *scope,
                               enum access_kind access, const json_t *request)
{
    const json_t *resource = json_object_get(scope, "resource"), *found = NULL;
    const json_t *rules = rules_of(gatekeeper->manifest, resource, access == ACCESS_READ);
    json_t *values = json_object();
    json_object_update(values, json_object_get(resource, "params"));
    json_object_update(values, json_object_get(scope, "service"));
    for (size_t i = 0; !found && i < json_array_size(rules); i++)
        if (rule_fits(json_array_get(rules, i), &(struct bounds){ resource, values, access },
                      request))
            found = json_array_get(rules, i);
    json_decref(values);
    return found;
}

static bool is_declared(const struct gatekeeper *gatekeeper, const json_t *scope,
                        enum access_kind access, const json_t *request)
{
    const json_t *resource = json_object_get(scope, "resource");
    const char *method = record_string(request, "method"), *url = record_string(request, "url");
    bool reads = access == ACCESS_READ;
    if (!url_is_web(span_of(url)))
        return gatekeeper->store && json_is_object(resource) &&
               (reads ? strcmp(method, "GET") == 0
                      : strcmp(method, "PUT") == 0 || strcmp(method, "DELETE") == 0);
    return !overrides_method(url) && find_rule(gatekeeper, scope, access, request);
}

enum call_kind scope_call_kind(const json_t *scope, const json_t *request)
{
    const struct gatekeeper *gatekeeper = gatekeeper_of(scope);
    const json_t *rule = gatekeeper ? find_rule(gatekeeper, scope, ACCESS_WRITE, request) : NULL;
    if (json_object_get(rule, "graphql"))
        return CALL_GRAPHQL;
    return json_object_get(rule, "jsonrpc") ? CALL_JSONRPC : CALL_NONE;
}

json_t *scope_check(const json_t *scope, enum access_kind access, json_t *request,
                    struct fault *fault)
{
    const struct gatekeeper *gatekeeper = gatekeeper_of(scope);
    if (!gatekeeper) {
        fault_set(fault, FAULT_NOT_FOUND, "The gatekeeper is no longer installed.");
        return NULL;
    }
    const char *header = record_string(json_object_get(gatekeeper->manifest, "token"), "header");
    json_t *normal = message_normalize(request, header, access == ACCESS_PLAN, fault);
    if (!normal || is_declared(gatekeeper, scope, access, normal))
        return normal;
    const char *resource = record_string(json_object_get(scope, "resource"), "url");
    fault_set(fault, FAULT_DENIED, "%s %.250s is not a declared %s of %.250s.",
              record_string(normal, "method"), record_string(normal, "url"),
              access == ACCESS_READ ? "read" : "write", *resource ? resource : "the account");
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
