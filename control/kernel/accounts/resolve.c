#include "kernel/accounts/resolve.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/core/text.h"
#include "kernel/manifests/template.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"
#include "store/users/accounts.h"

struct search {
    OP_HEADER;
    const char *user, *user_name;
    const char *account;           /* or NULL */
    const struct gatekeeper *only; /* or NULL */
    bool anonymous;
    const char *url; /* normalised */
    struct accounts accounts;
    struct bindings found;
    const struct gatekeeper *owner; /* of the site that the URL is on */
};

static struct service *service_at(struct pool *pool, const char *site, const char *api)
{
    return api ? RECORD_NEW(pool, service, .site = site, .api = api) : NULL;
}

struct scope scope_of_account(const struct account *account)
{
    return (struct scope){ .gatekeeper = account->gatekeeper,
                           .user = account->user,
                           .account = account->id,
                           .service = service_at(account->pool, account->site, account->api) };
}

/* However it was pasted, the resource gets the URL of its kind's own template. */
static struct resource *match_kind(struct pool *pool, const struct resource_kind *kind,
                                   json_t *service, struct span url)
{
    json_t *own = template_bind(kind->url, service, url), *match = own;
    for (size_t i = 0; !match && i < json_array_size(kind->aliases); i++)
        match = template_bind(json_string_value(json_array_get(kind->aliases, i)), service, url);
    if (!pool_take(pool, match))
        return NULL;
    json_t *params = json_object_get(match, "params");
    json_t *text = own ? json_object_get(own, "url")
                       : pool_take(pool, template_fill(kind->url, service, params));
    return RECORD_NEW(pool, resource, .kind = kind->kind, .url = json_string_value(text),
                      .params = params);
}

/* With no `account`, it tries the gatekeeper's own site. It takes the first kind that fits. */
static void try_account(struct search *search, const struct gatekeeper *gatekeeper,
                        const struct account *account, bool prefixes)
{
    struct span url = url_split(search->url).without_query;
    const struct service *own = gatekeeper->service;
    const char *site = account ? account->site : own ? own->site : NULL;
    const char *api = account ? account->api : own ? own->api : NULL;
    struct service *service = service_at(search->pool, site, api);
    bool on_site =
        url_is_within(url, span_of(or_empty(site))) || url_is_within(url, span_of(or_empty(api)));
    if (service && on_site && !search->owner)
        search->owner = gatekeeper;
    /* Nothing but its site bounds where a prefix would send an account's credential. */
    if (account && (prefixes || !service) && !on_site)
        return;
    struct resource *resource = NULL;
    json_t *values = service_json(search->pool, service);
    FOR_EACH (kind, gatekeeper->resources)
        if (!resource && text_equal(kind->url, "{prefix}") == prefixes)
            resource = match_kind(search->pool, kind, values, url);
    struct scope scope = { gatekeeper->name,  search->user,
                           search->user_name, account ? account->id : NULL,
                           resource,          service };
    if (resource)
        ARRAY_ADD(search->pool, search->found, RECORD_NEW(search->pool, binding, .scope = scope));
}

static void try_gatekeeper(struct search *search, const struct gatekeeper *gatekeeper,
                           bool prefixes)
{
    FOR_EACH (account, search->accounts)
        if (text_equal(account->gatekeeper, gatekeeper->name) &&
            gatekeeper->sign_in != SIGN_IN_NONE &&
            (!search->account || account_has_id(account, search->account)))
            try_account(search, gatekeeper, account, prefixes);
    if (!search->found.count && (!search->account || gatekeeper->sign_in == SIGN_IN_NONE))
        try_account(search, gatekeeper, NULL, prefixes);
}

static void try_all(struct search *search, bool prefixes)
{
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; !search->found.count && (gatekeeper = gatekeeper_at(i)); i++)
        if (!search->only || search->only == gatekeeper)
            try_gatekeeper(search, gatekeeper, prefixes);
}

static const struct fault *explain_no_match(const struct search *search, struct fault *fault)
{
    if (search->only)
        return fault_set(fault, FAULT_INVALID, "%.400s is not a resource of %s%s.", search->url,
                         search->only->title,
                         search->only->sign_in == SIGN_IN_NONE ? ""
                         : search->account                     ? " at that account's site"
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
    if (search->account) {
        const struct account *account = accounts_find(&search->accounts, search->account);
        const struct gatekeeper *its = account ? gatekeeper_named(account->gatekeeper) : NULL;
        if (!its || (search->only && search->only != its))
            return &fault_no_account;
        search->only = its;
    }
    try_all(search, false);
    if (search->only || !search->owner)
        try_all(search, true);
    if (!search->found.count)
        return explain_no_match(search, fault);
    const struct scope *scope = &search->found.at[0]->scope;
    const struct gatekeeper *gatekeeper = gatekeeper_offered(span_of(scope->gatekeeper), fault);
    if (!gatekeeper)
        return fault;
    if (gatekeeper->sign_in == SIGN_IN_REQUIRED && !scope->account)
        return fault_set(fault, FAULT_DENIED, "Connect an account with %s first.",
                         gatekeeper->title);
    if (search->found.count > 1)
        return fault_set(fault, FAULT_INVALID,
                         "You have several accounts with %s at that site; choose one.",
                         gatekeeper->title);
    /* Dropping the query would grant more than was pasted. */
    const char *prefix = record_string(scope->resource->params, "prefix");
    if (*prefix && url_split(search->url).query.len)
        return fault_set(fault, FAULT_INVALID,
                         "A URL prefix cannot have a query. To grant all of it, bind %.400s",
                         prefix);
    return NULL;
}

static void search_got_accounts(void *arg, const struct fault *fault, struct account_list *list)
{
    struct search *search = arg;
    struct fault own;
    if (!fault && !search->anonymous)
        search->accounts = KEEP(search, list)->all;
    fault = fault ? fault : search_accounts(search, &own);
    binding_op_finish(search, fault, fault ? NULL : search->found.at[0]);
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
                   struct span account, binding_cb *done, void *arg)
{
    struct search *search = binding_op_new(sizeof *search, done, arg);
    struct fault fault;
    if (accounts_admit(who) || (account.len && !id_valid(account))) {
        op_end(search, accounts_admit(who) ? accounts_admit(who) : &fault_no_account);
        return;
    }
    search->only = gatekeeper.len ? gatekeeper_offered(gatekeeper, &fault) : NULL;
    char *normal =
        search->only || !gatekeeper.len ? normalize_pasted(text_trim(url), &fault) : NULL;
    if (!normal) {
        op_end(search, &fault);
        return;
    }
    pool_on_free(search->pool, free, normal);
    search->url = normal;
    search->anonymous = *who->agent;
    search->user = pool_text(search->pool, who->user);
    search->user_name = pool_text(search->pool, who->name);
    search->account = account.len ? pool_span(search->pool, account) : NULL;
    store_list_accounts(who->user, search_got_accounts, search);
}

struct verifying {
    OP_HEADER;
    struct scope scope;
};

static void verify_got_account(void *arg, const struct fault *fault, struct account *account)
{
    struct verifying *op = arg;
    struct fault own;
    op_end(op, fault || account ? fault : account_fault(&op->scope, ACCOUNT_DISCONNECTED, &own));
}

void scope_verify(const struct scope *scope, value_cb *done, void *arg)
{
    struct verifying *op = value_op_new(sizeof *op, done, arg);
    op->scope = (struct scope){ pool_text(op->pool, scope->gatekeeper),
                                .user_name = pool_text(op->pool, scope->user_name),
                                .account = pool_text(op->pool, scope->account) };
    struct fault fault;
    bool offered = gatekeeper_offered(span_of(scope->gatekeeper), &fault);
    if (offered && scope->account)
        store_get_account(scope->user, scope->account, verify_got_account, op);
    else
        op_end(op, offered ? NULL : &fault);
}
