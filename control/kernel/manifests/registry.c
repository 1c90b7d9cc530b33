#include "kernel/manifests/registry.h"

#include "kernel/manifests/manifest.h"
#include "store/redis/query.h"

static const struct field allowance_fields[] = {
    FIELD(allowance, "method", method),   FIELD(allowance, "url", url),
    FIELD(allowance, "query", query),     FIELD(allowance, "variables", variables),
    FIELD(allowance, "graphql", graphql), FIELD(allowance, "jsonrpc", jsonrpc),
};
static DEFINE_RECORD(allowance, 0);

static const struct field resource_kind_fields[] = {
    FIELD(resource_kind, "kind", kind),
    FIELD(resource_kind, "url", url),
    FIELD(resource_kind, "aliases", aliases),
    NESTED_FIELD(resource_kind, "reads", reads, FIELD_LIST, allowance),
    NESTED_FIELD(resource_kind, "writes", writes, FIELD_LIST, allowance),
};
static DEFINE_RECORD(resource_kind, 0);

static const struct field action_kind_fields[] = {
    FIELD(action_kind, "tag", tag),
    FIELD(action_kind, "label", label),
};
static DEFINE_RECORD(action_kind, 0);

static const struct field token_form_fields[] = {
    FIELD(token_form, "header", header),
    FIELD(token_form, "prefix", prefix),
};
static DEFINE_RECORD(token_form, 0);

static const struct field oauth_form_fields[] = {
    FIELD(oauth_form, "authorizeUrl", authorize_url),
    FIELD(oauth_form, "tokenUrl", token_url),
    FIELD(oauth_form, "revokeUrl", revoke_url),
    FIELD(oauth_form, "revokeStyle", revoke_style),
    FIELD(oauth_form, "scopeSeparator", scope_separator),
    FIELD(oauth_form, "scopes", scopes),
    FIELD(oauth_form, "params", params),
};
static DEFINE_RECORD(oauth_form, 0);

static const struct field identity_form_fields[] = {
    FIELD(identity_form, "url", url),
    FIELD(identity_form, "selfHostedUrl", self_hosted_url),
    FIELD(identity_form, "field", field),
    FIELD(identity_form, "graphql", graphql),
};
static DEFINE_RECORD(identity_form, 0);

static const struct field gatekeeper_fields[] = {
    FIELD(gatekeeper, "title", title),
    FIELD(gatekeeper, "description", description),
    FIELD(gatekeeper, "signIn", sign_in_name),
    NESTED_FIELD(gatekeeper, "service", service, FIELD_RECORD, service),
    NESTED_FIELD(gatekeeper, "token", token, FIELD_RECORD, token_form),
    NESTED_FIELD(gatekeeper, "oauth", oauth, FIELD_RECORD, oauth_form),
    NESTED_FIELD(gatekeeper, "identity", identity, FIELD_RECORD, identity_form),
    NESTED_FIELD(gatekeeper, "accountReads", account_reads, FIELD_LIST, allowance),
    NESTED_FIELD(gatekeeper, "resources", resources, FIELD_LIST, resource_kind),
    NESTED_FIELD(gatekeeper, "actionKinds", action_kinds, FIELD_LIST, action_kind),
    FIELD(gatekeeper, "requestRules", request_rules),
    FIELD(gatekeeper, "tools", tools),
    FIELD(gatekeeper, "store", store),
    FIELD(gatekeeper, "picker", picker),
    FIELD(gatekeeper, "readsCarryData", reads_carry_data),
};
static DEFINE_RECORD(gatekeeper, 0);

static struct gatekeeper **gatekeepers;
static size_t count;

static bool name_valid(struct span name)
{
    for (size_t i = 0; i < name.len; i++) {
        char byte = name.data[i];
        if (!(byte >= 'a' && byte <= 'z') && !(i && (byte == '-' || (byte >= '0' && byte <= '9'))))
            return false;
    }
    return name.len && name.len <= GATEKEEPER_NAME_MAX;
}

bool gatekeeper_add(struct span name, struct span code, struct fault *fault)
{
    json_t *manifest = NULL;
    if (!name_valid(name))
        fault_set(fault, FAULT_INVALID,
                  "A gatekeeper's name is up to %d lower-case letters, digits and hyphens, and "
                  "starts with a letter.",
                  GATEKEEPER_NAME_MAX);
    else if (gatekeeper_find(name))
        fault_set(fault, FAULT_INVALID, "There is a gatekeeper called %.*s already.",
                  SPAN_ARGS(name));
    else if (code.len > GATEKEEPER_CODE_MAX)
        fault_set(fault, FAULT_LIMIT, "A gatekeeper is limited to %d bytes.", GATEKEEPER_CODE_MAX);
    else
        manifest = manifest_read(code, fault);
    if (!manifest)
        return false;

    const struct fault *unreadable = NULL;
    struct pool *pool = pool_new();
    struct gatekeeper *gatekeeper =
        record_read(pool, &gatekeeper_type, pool_take(pool, manifest), &unreadable);
    if (!gatekeeper)
        return REFUSE_AS(fault, unreadable);
    gatekeeper->name = pool_span(pool, name);
    gatekeeper->code = code;

    gatekeeper->sign_in = text_equal(gatekeeper->sign_in_name, "none")       ? SIGN_IN_NONE
                          : text_equal(gatekeeper->sign_in_name, "optional") ? SIGN_IN_OPTIONAL
                                                                             : SIGN_IN_REQUIRED;
    gatekeeper->observers = manifest_observers(manifest);
    gatekeepers = xrealloc(gatekeepers, (count + 1) * sizeof *gatekeepers);
    gatekeepers[count++] = gatekeeper;
    return true;
}

const struct gatekeeper *gatekeeper_find(struct span name)
{
    for (size_t i = 0; i < count; i++)
        if (span_is(name, gatekeepers[i]->name))
            return gatekeepers[i];
    return NULL;
}

const struct gatekeeper *gatekeeper_named(const char *name)
{
    return gatekeeper_find(span_of(name));
}

const char *gatekeeper_title(const char *name)
{
    const struct gatekeeper *gatekeeper = gatekeeper_named(name);
    return gatekeeper ? gatekeeper->title : name;
}

const struct gatekeeper *gatekeeper_at(size_t index)
{
    return index < count ? gatekeepers[index] : NULL;
}

const char *gatekeeper_action_label(const struct gatekeeper *gatekeeper, struct span tag)
{
    for (size_t i = 0; gatekeeper && i < gatekeeper->action_kinds.count; i++)
        if (span_is(tag, gatekeeper->action_kinds.at[i]->tag))
            return gatekeeper->action_kinds.at[i]->label;
    return NULL;
}
