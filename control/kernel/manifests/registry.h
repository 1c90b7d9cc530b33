/* The installed gatekeepers. They are added at start-up and last as long as the process. */
#ifndef COS_KERNEL_MANIFESTS_REGISTRY_H
#define COS_KERNEL_MANIFESTS_REGISTRY_H

#include "store/records/scope.h"

enum {
    GATEKEEPER_NAME_MAX = 32,
    GATEKEEPER_CODE_MAX = 4 * 1000 * 1000, /* it reaches its actor in one frame */
};

enum sign_in { SIGN_IN_NONE, SIGN_IN_OPTIONAL, SIGN_IN_REQUIRED };

/* Who, besides a binding's own user, may see what it has read (docs/observers.md). */
enum observer_policy { OBSERVERS_NONE, OBSERVERS_ACCOUNT, OBSERVERS_EACH_READ, OBSERVERS_NAMED };

/* A request that a gatekeeper may make. All but the first two may be NULL. */
struct allowance {
    RECORD_HEADER;
    const char *method, *url;
    json_t *query, *variables; /* patterns, by name */
    json_t *graphql, *jsonrpc; /* the calls that its body may hold */
};
ARRAY(allowances, struct allowance);

struct resource_kind {
    RECORD_HEADER;
    const char *kind, *url;
    json_t *aliases;
    struct allowances reads, writes;
};
ARRAY(resource_kinds, struct resource_kind);

struct action_kind {
    RECORD_HEADER;
    const char *tag, *label;
};
ARRAY(action_kinds, struct action_kind);

struct token_form {
    RECORD_HEADER;
    const char *header, *prefix;
};

struct oauth_form {
    RECORD_HEADER;
    const char *authorize_url, *token_url, *revoke_url, *revoke_style, *scope_separator;
    json_t *scopes, *params;
};

struct identity_form {
    RECORD_HEADER;
    const char *url, *self_hosted_url, *field, *graphql;
};

/* Its checked manifest, which docs/gatekeepers.md describes. */
struct gatekeeper {
    RECORD_HEADER;
    const char *name;
    struct span code; /* the whole module */
    const char *title, *description, *sign_in_name;
    enum sign_in sign_in;
    enum observer_policy observers;
    struct service *service; /* each of these four may be NULL */
    struct token_form *token;
    struct oauth_form *oauth;
    struct identity_form *identity;
    struct allowances account_reads;
    struct resource_kinds resources;
    struct action_kinds action_kinds;
    bool tools, store, picker, reads_carry_data;
    bool request_rules; /* its kinds of action are requests (kernel/actions/kinds.h) */
};

/* Keeps `code`. False, with `fault`, if the name or the manifest is wrong. */
bool gatekeeper_add(struct span name, struct span code, struct fault *fault);

/* NULL if there is none. */
const struct gatekeeper *gatekeeper_find(struct span name);

const struct gatekeeper *gatekeeper_named(const char *name);

/* Its title, or the name itself if it has been removed. */
const char *gatekeeper_title(const char *name);

/* In the order in which they were added; NULL past the end. */
const struct gatekeeper *gatekeeper_at(size_t index);

/* The label of one of its `actionKinds`; NULL if it declares no such kind, or is NULL. */
const char *gatekeeper_action_label(const struct gatekeeper *gatekeeper, struct span tag);

#endif
