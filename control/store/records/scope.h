/* What one gatekeeper may reach, and on whose account. Bindings and sources each have a scope. */
#ifndef COS_STORE_RECORDS_SCOPE_H
#define COS_STORE_RECORDS_SCOPE_H

#include "data/codec.h"

struct service {
    RECORD_HEADER;
    const char *site, *api;
    json_t *self_hosted_api; /* only in a manifest */
};

struct resource {
    RECORD_HEADER;
    const char *kind, *url; /* the URL is the same however it was pasted */
    json_t *params;         /* what it gave to the names in its kind's template */
    json_t *tools;          /* {NAME: "read" or "action"}, if its gatekeeper has tools */
};

struct scope {
    const char *gatekeeper;
    const char *user, *user_name; /* the one person who decides its actions */
    const char *account;          /* or NULL */
    struct resource *resource;    /* NULL for a whole account, which has only its `accountReads` */
    struct service *service;      /* or NULL */
};

/* A scope's members stand among those of the record that has it. */
#define SCOPE_FIELDS(owner)                                                                        \
    FIELD(owner, "userName", scope.user_name, ALWAYS),                                             \
        FIELD(owner, "gatekeeper", scope.gatekeeper, ALWAYS),                                      \
        FIELD(owner, "user", scope.user, ALWAYS), FIELD(owner, "account", scope.account, OR_NULL), \
        NESTED_FIELD(owner, "resource", scope.resource, FIELD_RECORD, resource, ALWAYS),           \
        NESTED_FIELD(owner, "service", scope.service, FIELD_RECORD, service, OR_NULL)

/* Whether they are one resource, on one account. */
bool scope_equal(const struct scope *a, const struct scope *b);

/* As JSON, for templates and gatekeepers. Each belongs to `pool`, and is NULL for NULL. */
json_t *service_json(struct pool *pool, const struct service *service);
json_t *resource_json(struct pool *pool, const struct resource *resource);

extern const struct record_type service_type, resource_type;

#endif
