#include "kernel/accounts/resolve.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/core/text.h"
#include "kernel/manifests/template.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/users/accounts.h"

struct search {
    char user[ID_SIZE], account[ID_SIZE];
    const struct gatekeeper *only; /* or NULL */
    bool anonymous;
    char *url; /* normalised */
    json_t *accounts;
    json_t *found;                  /* an array of scopes */
    const struct gatekeeper *owner; /* of the site that the URL is on */
    value_cb *done;
    void *arg;
};

static json_t *service_of(const json_t *record)
{
    json_t *api = json_object_get(record, "api");
    return api ? json_pack("{sOsO}", "site", json_object_get(record, "site"), "api", api) : NULL;
}

json_t *scope_of_account(const json_t *account)
{
    return json_pack("{sssssssnso?}", "gatekeeper", record_string(account, "gatekeeper"), "user",
                     record_string(account, "user"), "account", record_string(account, "id"),
                     "resource", "service", service_of(account));
}

/* However it was pasted, the resource gets the URL of its kind's own template. */
static json_t *match_kind(const json_t *kind, json_t *service, struct span url)
{
    const json_t *aliases = json_object_get(kind, "aliases");
    const char *pattern = record_string(kind, "url");
    json_t *resource = template_bind(pattern, service, url);
    if (resource)
        return resource;
    for (size_t i = 0; !resource && i < json_array_size(aliases); i++)
        resource = template_bind(json_string_value(json_array_get(aliases, i)), service, url);
    if (resource)
        json_object_set_new(resource, "url",
                            template_fill(pattern, service, json_object_get(resource, "params")));
    return resource;
}

/* The first of the gatekeeper's resources that the URL names, among its prefixes or the others. */
static json_t *match_resource(const struct gatekeeper *gatekeeper, json_t *service, struct span url,
                              bool prefixes)
{
    const json_t *kinds = json_object_get(gatekeeper->manifest, "resources");
    json_t *resource = NULL;
    for (size_t i = 0; !resource && i < json_array_size(kinds); i++) {
        const json_t *kind = json_array_get(kinds, i);
        const char *pattern = record_string(kind, "url");
        if ((strcmp(pattern, "{prefix}") == 0) == prefixes)
            resource = match_kind(kind, service, url);
        json_object_set(resource, "kind", json_object_get(kind, "kind"));
    }
    return resource;
}

/* With no `account`, it tries the gatekeeper's own site. */
static void try_account(struct search *search, const struct gatekeeper *gatekeeper,
                        const json_t *account, bool prefixes)
{
    struct span url = url_split(search->url).without_query;
    const json_t *place = account ? account : json_object_get(gatekeeper->manifest, "service");
    json_t *service = service_of(place);
    bool on_site = url_is_within(url, span_of(record_string(place, "site"))) ||
                   url_is_within(url, span_of(record_string(place, "api")));
    if (service && on_site && !search->owner)
        search->owner = gatekeeper;
    /* Nothing but its site bounds where a prefix would send an account's credential. */
    json_t *resource = account && (prefixes || !service) && !on_site
                           ? NULL
                           : match_resource(gatekeeper, service, url, prefixes);
    if (resource)
        json_array_append_new(search->found,
                              json_pack("{sssssO?sosO?}", "gatekeeper", gatekeeper->name, "user",
                                        search->user, "account", json_object_get(account, "id"),
                                        "resource", resource, "service", service));
    json_decref(service);
}

static void try_gatekeeper(struct search *search, const struct gatekeeper *gatekeeper,
                           bool prefixes)
{
    for (size_t i = 0; i < json_array_size(search->accounts); i++) {
        const json_t *account = json_array_get(search->accounts, i);
        if (gatekeeper_of(account) == gatekeeper && gatekeeper->sign_in != SIGN_IN_NONE &&
            (!*search->account || strcmp(record_string(account, "id"), search->account) == 0))
            try_account(search, gatekeeper, account, prefixes);
    }
    if (!json_array_size(search->found) &&
        (!*search->account || gatekeeper->sign_in == SIGN_IN_NONE))
        try_account(search, gatekeeper, NULL, prefixes);
}

static void try_all(struct search *search, bool prefixes)
{
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; !json_array_size(search->found) && (gatekeeper = gatekeeper_at(i)); i++)
        if (!search->only || search->only == gatekeeper)
            try_gatekeeper(search, gatekeeper, prefixes);
}

static const struct fault *explain_no_match(const struct search *search, struct fault *fault)
{
    if (search->only)
        return fault_set(fault, FAULT_INVALID, "%.400s is not a resource of %s%s.", search->url,
                         search->only->title,
                         search->only->sign_in == SIGN_IN_NONE ? ""
                         : *search->account                    ? " at that account's site"
                                            : " at a site that you have connected");
    if (search->owner)
        return fault_set(
            fault, FAULT_INVALID,
            "%.400s is not a resource of %s. To bind it as a plain address, choose the "
            "http gatekeeper.",
            search->url, search->owner->title);
    return fault_set(fault, FAULT_INVALID, "No gatekeeper takes the URL %.400s.", search->url);
}

static const struct fault *search_accounts(struct search *search, struct fault *fault)
{
    if (*search->account) {
        const json_t *account = accounts_find(search->accounts, search->account);
        if (!gatekeeper_of(account) || (search->only && search->only != gatekeeper_of(account)))
            return &fault_no_account;
        search->only = gatekeeper_of(account);
    }
    try_all(search, false);
    if (search->only || !search->owner)
        try_all(search, true);
    const json_t *scope = json_array_get(search->found, 0);
    if (!scope)
        return explain_no_match(search, fault);
    const struct gatekeeper *gatekeeper =
        gatekeeper_offered(span_of(record_string(scope, "gatekeeper")), fault);
    if (!gatekeeper)
        return fault;
    if (gatekeeper->sign_in == SIGN_IN_REQUIRED && !*record_string(scope, "account"))
        return fault_set(fault, FAULT_DENIED, "Connect an account with %s first.",
                         gatekeeper->title);
    if (json_array_size(search->found) > 1)
        return fault_set(fault, FAULT_INVALID,
                         "You have several accounts with %s at that site; choose one.",
                         gatekeeper->title);
    /* Dropping the query would grant more than was pasted. */
    const json_t *params = json_object_get(json_object_get(scope, "resource"), "params");
    if (json_object_get(params, "prefix") && url_split(search->url).query.len)
        return fault_set(fault, FAULT_INVALID,
                         "A URL prefix cannot have a query. To grant all of it, bind %.400s",
                         record_string(params, "prefix"));
    return NULL;
}

static void search_got_accounts(void *arg, const struct fault *fault, struct account_list *list)
{
    json_t *accounts = accounts_json(list);
    struct search *search = arg;
    struct fault own;
    search->accounts = search->anonymous ? NULL : accounts;
    search->found = json_array();
    fault = fault ? fault : search_accounts(search, &own);
    search->done(search->arg, fault, fault ? NULL : json_array_get(search->found, 0));
    json_decref(search->found);
    free(search->url);
    free(search);
}

/* Besides the web's there are gatekeepers' own schemes, such as kv://NAME or kv:NAME. */
static char *normalize_pasted(struct span text, struct fault *fault)
{
    struct span rest = text, scheme = SPAN("");
    text_take_part(&rest, ':', &scheme);
    if (url_is_web(text) || text.len > URL_MAX || !rest.len)
        return url_normalize(text, false, fault);
    span_take_prefix(&rest, "//");
    struct buf out = { 0 };
    url_put_encoded(&out, scheme);
    buf_put_text(&out, "://");
    char *url = url_put_path(&out, rest, false, fault) ? span_dup(buf_span(&out)) : NULL;
    buf_free(&out);
    return url;
}

void scope_resolve(const struct principal *who, struct span url, struct span gatekeeper,
                   struct span account, value_cb *done, void *arg)
{
    struct fault fault;
    struct search start = { .anonymous = *who->agent, .done = done, .arg = arg };
    if (accounts_admit(who) || (account.len && !id_valid(account))) {
        done(arg, accounts_admit(who) ? accounts_admit(who) : &fault_no_account, NULL);
        return;
    }
    start.only = gatekeeper.len ? gatekeeper_offered(gatekeeper, &fault) : NULL;
    start.url = start.only || !gatekeeper.len ? normalize_pasted(text_trim(url), &fault) : NULL;
    if (!start.url) {
        done(arg, &fault, NULL);
        return;
    }
    id_copy(start.user, who->user);
    if (account.len)
        memcpy(start.account, account.data, account.len);
    struct search *search = xmalloc(sizeof *search);
    *search = start;
    store_list_accounts(who->user, search_got_accounts, search);
}

static void verify_got_account(void *arg, const struct fault *fault, struct account *account)
{
    struct search *search = arg;
    search->done(search->arg, fault || account ? fault : &fault_disconnected, NULL);
    free(search);
}

void scope_verify(json_t *scope, value_cb *done, void *arg)
{
    struct fault fault;
    const char *account = record_string(scope, "account");
    bool offered = gatekeeper_offered(span_of(record_string(scope, "gatekeeper")), &fault);
    if (!offered || !*account) {
        done(arg, offered ? NULL : &fault, NULL);
        return;
    }
    struct search *search = xmalloc(sizeof *search);
    *search = (struct search){ .done = done, .arg = arg };
    store_get_account(record_string(scope, "user"), account, verify_got_account, search);
}
