#include "store/records/scope.h"

static const struct field service_fields[] = {
    FIELD(service, "site", site),
    FIELD(service, "api", api),
    FIELD(service, "selfHostedApi", self_hosted_api),
};
DEFINE_RECORD(service, 0);

static const struct field resource_fields[] = {
    FIELD(resource, "url", url, ALWAYS),
    FIELD(resource, "params", params),
    FIELD(resource, "kind", kind, ALWAYS),
    FIELD(resource, "tools", tools),
};
DEFINE_RECORD(resource, 0);

static bool value_equal(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

static bool resource_equal(const struct resource *a, const struct resource *b)
{
    return a && b ? text_equal(a->url, b->url) && text_equal(a->kind, b->kind) &&
                        value_equal(a->params, b->params) && value_equal(a->tools, b->tools)
                  : a == b;
}

static bool service_equal(const struct service *a, const struct service *b)
{
    return a && b ? text_equal(a->site, b->site) && text_equal(a->api, b->api) : a == b;
}

bool scope_equal(const struct scope *a, const struct scope *b)
{
    return resource_equal(a->resource, b->resource) && text_equal(a->gatekeeper, b->gatekeeper) &&
           text_equal(a->user, b->user) && text_equal(a->account, b->account) &&
           service_equal(a->service, b->service);
}

json_t *service_json(struct pool *pool, const struct service *service)
{
    return service ? pool_take(pool, record_write(&service->record)) : NULL;
}

json_t *resource_json(struct pool *pool, const struct resource *resource)
{
    return resource ? pool_take(pool, record_write(&resource->record)) : NULL;
}
