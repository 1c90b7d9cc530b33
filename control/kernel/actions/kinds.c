#include "kernel/actions/kinds.h"

#include "kernel/core/text.h"
#include "kernel/manifests/message.h"
#include "kernel/manifests/registry.h"
#include "kernel/manifests/scope.h"
#include "outbound/url.h"

enum { KIND_MAX = 512 };

bool kinds_are_requests(const struct scope *scope)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(scope->gatekeeper);
    return gatekeeper && gatekeeper->request_rules && url_is_web(span_of(scope->resource->url));
}

static const char *origin_of(struct pool *pool, const struct scope *scope)
{
    return pool_span(pool, url_split(scope->resource->url).origin);
}

/* `url` is normalised. A star is refused so that nobody takes a rule for wider than it is. */
static const char *kind_of_request(struct pool *pool, const struct scope *scope, const char *method,
                                   const char *url, struct fault *fault)
{
    struct span path = span_of(url);
    if (!span_take_prefix(&path, origin_of(pool, scope)) || *path.data != '/')
        fault_set(fault, FAULT_INVALID, "A rule's path must be at %.400s.", origin_of(pool, scope));
    else if (strchr(path.data, '*') || strstr(path.data, "/{}"))
        fault_set(fault, FAULT_INVALID,
                  "A rule names one path, and has no wildcards. Add a rule for each path.");
    else if (text_equal(method, "GET") || text_equal(method, "HEAD"))
        fault_set(fault, FAULT_INVALID, "%s only reads, so it needs no approval and no rule.",
                  method);
    else if (strlen(method) + 1 + path.len > KIND_MAX)
        fault_set(fault, FAULT_LIMIT, "A rule's method and path are limited to %d characters.",
                  KIND_MAX);
    else
        return pool_printf(pool, "%s %s", method, path.data);
    return NULL;
}

const char *kind_of_plan(struct pool *pool, const struct scope *scope, const struct plan *plan)
{
    return plan->count == 1 ? kind_of_request(pool, scope, plan->at[0]->method, plan->at[0]->url,
                                              &(struct fault){ 0 })
                            : NULL;
}

static const char *request_read(struct pool *pool, const struct scope *scope, const char *text,
                                struct fault *fault)
{
    struct span target = text_trim(span_of(text)), method = SPAN("");
    text_take_part(&target, ' ', &method);
    const char *url = pool_span(pool, text_trim(target));
    if (*url == '/')
        url = pool_printf(pool, "%s%s", origin_of(pool, scope), url);
    json_t *given =
        pool_take(pool, json_pack("{ssss}", "method", pool_span(pool, method), "url", url));
    if (!url_is_web(span_of(url))) {
        fault_set(
            fault, FAULT_INVALID,
            "A rule here is a method and a path, such as \"POST /hooks/abc\". The path starts "
            "with a slash, and is within %.400s.",
            scope->resource->url);
        return NULL;
    }
    json_t *request = pool_take(pool, scope_check(scope, ACCESS_PLAN, given, fault));
    if (!request && fault->code == FAULT_DENIED)
        fault_set(fault, FAULT_INVALID,
                  "The binding cannot send %.20s %.250s. Name a path within %.250s.",
                  pool_span(pool, method), url, scope->resource->url);
    struct http_request parts = message_parts(request);
    return request ? kind_of_request(pool, scope, parts.method, parts.url, fault) : NULL;
}

const char *kind_read(struct pool *pool, const struct scope *scope, const char *text,
                      struct fault *fault)
{
    if (kinds_are_requests(scope))
        return request_read(pool, scope, text, fault);
    if (gatekeeper_action_label(gatekeeper_named(scope->gatekeeper), span_of(text)))
        return text;
    fault_set(fault, FAULT_INVALID, "The binding has no kind of action called \"%.100s\".", text);
    return NULL;
}

const char *kind_label(const char *gatekeeper, const char *kind)
{
    const char *label = gatekeeper_action_label(gatekeeper_named(gatekeeper), span_of(kind));
    return label ? label : kind;
}
