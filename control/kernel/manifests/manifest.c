#include "kernel/manifests/manifest.h"

#include "kernel/calls/types.h"
#include "kernel/core/text.h"
#include "kernel/manifests/message.h"
#include "kernel/manifests/template.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"

#define OPENING "/*! gatekeeper"
#define LIST(of) (&(const struct type){ .kind = TYPE_LIST, .element = (of) })
#define TEXT(name) REQUIRED(name, &type_text)
#define MAYBE_TEXT(name) OPTIONAL(name, &type_text)

enum { MANIFEST_API = 1, TITLE_MAX = 100 };

static const struct type type_pairs = { .kind = TYPE_MAP, .element = &type_text };
static const struct type type_rules = {
    .kind = TYPE_LIST,
    .element = RECORD(TEXT("method"), TEXT("url"), OPTIONAL("query", &type_pairs),
                      OPTIONAL("graphql", &type_texts), OPTIONAL("variables", &type_pairs),
                      OPTIONAL("jsonrpc", &type_texts)),
};

static const struct param shape[] = {
    REQUIRED(
        "manifest",
        RECORD(
            REQUIRED("api", &type_integer), TEXT("title"), MAYBE_TEXT("description"),
            TEXT("signIn"),
            OPTIONAL("service",
                     RECORD(TEXT("site"), TEXT("api"), OPTIONAL("selfHostedApi", &type_texts))),
            OPTIONAL("token", RECORD(TEXT("header"), MAYBE_TEXT("prefix"))),
            OPTIONAL("oauth",
                     RECORD(TEXT("authorizeUrl"), TEXT("tokenUrl"), OPTIONAL("scopes", &type_texts),
                            MAYBE_TEXT("scopeSeparator"), OPTIONAL("params", &type_pairs),
                            MAYBE_TEXT("revokeUrl"), MAYBE_TEXT("revokeStyle"))),
            OPTIONAL("identity", RECORD(TEXT("url"), TEXT("field"), MAYBE_TEXT("selfHostedUrl"),
                                        MAYBE_TEXT("graphql"))),
            OPTIONAL("accountReads", &type_rules),
            REQUIRED("resources",
                     LIST(RECORD(TEXT("kind"), TEXT("url"), OPTIONAL("aliases", &type_texts),
                                 OPTIONAL("reads", &type_rules), OPTIONAL("writes", &type_rules)))),
            OPTIONAL("actionKinds", LIST(RECORD(TEXT("tag"), TEXT("label")))),
            OPTIONAL("requestRules", &type_boolean), OPTIONAL("tools", &type_boolean),
            OPTIONAL("store", &type_boolean), OPTIONAL("picker", &type_boolean),
            MAYBE_TEXT("observers"), OPTIONAL("readsCarryData", &type_boolean))),
    { 0 },
};

static bool refuse(struct fault *fault, const char *problem)
{
    fault_set(fault, FAULT_INVALID, "The manifest %s.", problem);
    return false;
}

static bool check_template(const json_t *pattern, json_t *names, bool binds, struct fault *fault)
{
    const char *text = json_string_value(pattern);
    const char *problem = text ? template_problem(text, names, binds) : NULL;
    if (problem)
        fault_set(fault, FAULT_INVALID, "The manifest's URL \"%s\" %s.", text, problem);
    return !problem;
}

static bool check_rules(const json_t *rules, json_t *names, bool reads, struct fault *fault)
{
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        const char *method = record_string(rule, "method");
        if (!message_method_valid(span_of(method)) && (reads || strcmp(method, "*") != 0))
            return !fault_set(fault, FAULT_INVALID,
                              "The manifest's %s cannot have the method \"%s\".",
                              reads ? "reads" : "writes", method);
        if (json_object_get(rule, "graphql") && json_object_get(rule, "jsonrpc"))
            return refuse(fault, "has a rule with both graphql and jsonrpc");
        if (json_object_get(rule, "variables") && !json_object_get(rule, "graphql"))
            return refuse(fault, "has a rule with variables but no graphql");
        if (!check_template(json_object_get(rule, "url"), names, false, fault))
            return false;
    }
    return true;
}

/* `names` are those that the resource's own URL gives. */
static bool check_aliases(const json_t *aliases, json_t *roots, const json_t *names,
                          struct fault *fault)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(aliases); i++) {
        json_t *own = json_copy(roots);
        ok = check_template(json_array_get(aliases, i), own, true, fault) &&
             (json_equal(own, names) ||
              refuse(fault, "has an alias with other names than its resource's URL"));
        json_decref(own);
    }
    return ok;
}

static bool check_resources(const json_t *resources, json_t *roots, struct fault *fault)
{
    json_t *kinds = json_object();
    bool ok = json_array_size(resources) || refuse(fault, "has no resources");
    for (size_t i = 0; ok && i < json_array_size(resources); i++) {
        const json_t *resource = json_array_get(resources, i);
        json_t *names = json_copy(roots);
        json_object_set_new(kinds, record_string(resource, "kind"), json_true());
        ok = (json_object_size(kinds) > i || refuse(fault, "has two resources of one kind")) &&
             check_template(json_object_get(resource, "url"), names, true, fault) &&
             check_aliases(json_object_get(resource, "aliases"), roots, names, fault) &&
             check_rules(json_object_get(resource, "reads"), names, true, fault) &&
             check_rules(json_object_get(resource, "writes"), names, false, fault);
        json_decref(names);
    }
    json_decref(kinds);
    return ok;
}

static bool check_service(const json_t *service, struct fault *fault)
{
    const json_t *forms = json_object_get(service, "selfHostedApi");
    json_t *none = json_object(), *site = json_pack("{ss}", "site", "");
    bool ok = check_template(json_object_get(service, "site"), none, false, fault) &&
              check_template(json_object_get(service, "api"), none, false, fault);
    for (size_t i = 0; ok && i < json_array_size(forms); i++)
        ok = check_template(json_array_get(forms, i), site, false, fault);
    for (size_t i = 0; ok && service && i < 2; i++) {
        const char *url = record_string(service, i ? "site" : "api");
        if (strchr(url, '{') || url[strlen(url) - 1] == '/')
            ok = refuse(fault, "must give its site and api as plain URLs, with no trailing slash");
    }
    json_decref(none);
    json_decref(site);
    return ok;
}

static bool check_revocation(const json_t *oauth, json_t *roots, struct fault *fault)
{
    const json_t *style = json_object_get(oauth, "revokeStyle");
    if (style && !span_is(value_span(style), "rfc7009") && !span_is(value_span(style), "github"))
        return refuse(fault, "must have a revokeStyle of \"rfc7009\" or \"github\"");
    json_t *names = json_copy(roots);
    json_object_set_new(names, "clientId", json_string(""));
    bool ok = check_template(json_object_get(oauth, "revokeUrl"), names, false, fault);
    json_decref(names);
    return ok;
}

static bool check_sign_in(const json_t *manifest, json_t *roots, struct fault *fault)
{
    const char *mode = record_string(manifest, "signIn");
    const json_t *token = json_object_get(manifest, "token");
    const json_t *oauth = json_object_get(manifest, "oauth");
    const json_t *identity = json_object_get(manifest, "identity");
    if (strcmp(mode, "none") == 0)
        return !(token || oauth) || refuse(fault, "has a token or oauth, but signIn is \"none\"");
    if (strcmp(mode, "required") != 0 && strcmp(mode, "optional") != 0)
        return refuse(fault, "must have a signIn of \"required\", \"optional\" or \"none\"");
    if (!token && !oauth)
        return refuse(fault, "needs a token or oauth, unless signIn is \"none\"");
    if ((oauth || identity) && !json_object_size(roots))
        return refuse(fault, "needs a service for its oauth or identity");
    if (token && !message_header_valid(span_of(record_string(token, "header")),
                                       span_of(record_string(token, "prefix"))))
        return refuse(fault, "has a malformed token header or prefix");
    return check_template(json_object_get(identity, "url"), roots, false, fault) &&
           check_template(json_object_get(identity, "selfHostedUrl"), roots, false, fault) &&
           check_template(json_object_get(oauth, "authorizeUrl"), roots, false, fault) &&
           check_template(json_object_get(oauth, "tokenUrl"), roots, false, fault) &&
           check_revocation(oauth, roots, fault);
}

enum observer_policy manifest_observers(const json_t *manifest)
{
    static const char *const names[] = { [OBSERVERS_NONE] = "none",
                                         [OBSERVERS_ACCOUNT] = "account",
                                         [OBSERVERS_EACH_READ] = "each-read",
                                         [OBSERVERS_NAMED] = "named" };
    const json_t *given = json_object_get(manifest, "observers");
    enum observer_policy policy = OBSERVERS_NONE;
    while (given && policy < COUNT_OF(names) && !span_is(value_span(given), names[policy]))
        policy++;
    return policy;
}

static bool check_observers(const json_t *manifest, struct fault *fault)
{
    return manifest_observers(manifest) <= OBSERVERS_NAMED ||
           refuse(fault,
                  "must have observers of \"none\", \"account\", \"each-read\" or \"named\"");
}

static bool check_manifest(json_t *manifest, struct fault *fault)
{
    if (record_integer(manifest, "api") != MANIFEST_API)
        return refuse(fault, "must have \"api\": 1, the only version that this server runs");
    json_t *args = json_pack("[O]", manifest);
    bool ok = types_check("gatekeeper", shape, args, fault);
    json_decref(args);
    const json_t *service = json_object_get(manifest, "service");
    json_t *roots = service ? json_pack("{ssss}", "site", "", "api", "") : json_object();
    ok = ok &&
         text_check(span_of(record_string(manifest, "title")), "The manifest's title", TITLE_MAX,
                    fault) &&
         check_service(service, fault) && check_sign_in(manifest, roots, fault) &&
         check_observers(manifest, fault) &&
         check_rules(json_object_get(manifest, "accountReads"), roots, true, fault) &&
         check_resources(json_object_get(manifest, "resources"), roots, fault);
    json_decref(roots);
    return ok;
}

/* Takes everything up to the end of the first `mark`. */
static bool skip_past(struct span *text, const char *mark)
{
    const char *found = text->len ? memmem(text->data, text->len, mark, strlen(mark)) : NULL;
    return found &&
           span_take(text, (size_t)(found - text->data) + strlen(mark), &(struct span){ 0 });
}

json_t *manifest_read(struct span code, struct fault *fault)
{
    bool found = skip_past(&code, OPENING);
    struct span text = code;
    found = found && skip_past(&code, "*/");
    text.len -= code.len + strlen("*/");
    if (!found || skip_past(&code, OPENING)) {
        refuse(fault, "must be in the file exactly once, as " OPENING " {...} */");
        return NULL;
    }
    json_error_t error;
    json_t *manifest = json_loadb(text.data, text.len, JSON_REJECT_DUPLICATES, &error);
    if (!manifest)
        fault_set(fault, FAULT_INVALID, "The manifest is not JSON, on its line %d: %s.", error.line,
                  error.text);
    else if (check_manifest(manifest, fault))
        return manifest;
    json_decref(manifest);
    return NULL;
}
