#include "kernel/accounts/connect.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/credential.h"
#include "kernel/core/text.h"
#include "kernel/manifests/template.h"
#include "loop/loop.h"
#include "outbound/guard.h"
#include "outbound/http.h"
#include "rpc/json.h"
#include "store/users/accounts.h"
#include "store/users/seal.h"

enum { IDENTITY_MAX = 256 };

struct connecting {
    struct principal *who;
    const struct gatekeeper *gatekeeper;
    json_t *record, *credential;
    json_t *services; /* each {site, api} that it might be, in the order of trying */
    char wanted[ID_SIZE];
    struct fault failure; /* the best reason so far why no service has accepted it */
    value_cb *done;
    void *arg;
};

static void connecting_finish(void *arg, const struct fault *fault, json_t *account)
{
    struct connecting *connecting = arg;
    connecting->done(connecting->arg, fault, account);
    principal_unref(connecting->who);
    json_decref(connecting->record);
    json_decref(connecting->credential);
    json_decref(connecting->services);
    free(connecting);
}

static bool is_same_person(const json_t *a, const json_t *b)
{
    static const char *const members[] = { "gatekeeper", "site", "api", "identity" };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (strcmp(record_string(a, members[i]), record_string(b, members[i])) != 0)
            return false;
    return true;
}

static void connecting_edit(void *arg, json_t *accounts, struct account_change *change)
{
    struct connecting *connecting = arg;
    json_t *record = connecting->record, *old = NULL;
    for (size_t i = 0; !old && i < json_array_size(accounts); i++)
        if (is_same_person(json_array_get(accounts, i), record))
            old = json_array_get(accounts, i);
    const json_t *wanted = accounts_find(accounts, connecting->wanted);
    if (*connecting->wanted && !wanted) {
        change->fault = fault_no_account;
    } else if (wanted && wanted != old) {
        /* Its bindings, and the actions waiting on them, were meant for that person. */
        fault_set(&change->fault, FAULT_INVALID,
                  "That credential is %s's, but the account is %s's; connect it as a new account.",
                  record_string(record, "identity"), record_string(wanted, "identity"));
    } else if (!old && json_array_size(accounts) >= ACCOUNTS_MAX) {
        fault_set(&change->fault, FAULT_LIMIT, "A user can have at most %d accounts.",
                  ACCOUNTS_MAX);
    } else {
        change->record = old ? old : record;
        change->entry = account_audit_entry(
            connecting->who, old ? "account.reconnect" : "account.connect", change->record);
        json_object_set(change->record, "method", json_object_get(record, "method"));
        json_object_del(change->record, "expired");
        json_object_del(change->record, "claim");
        if (connecting->credential)
            credential_seal(change->record, connecting->credential);
    }
}

static void connecting_store(struct connecting *connecting)
{
    json_object_update(connecting->record, json_array_get(connecting->services, 0));
    store_edit_accounts(connecting->who->user, connecting_edit, connecting_finish, connecting);
}

/* A new string from the member at `path`, such as "user.name"; or NULL. */
static json_t *identity_in(const json_t *reply, struct span path)
{
    json_t *answer = http_reply_record(reply), *value = answer, *identity = NULL;
    for (struct span name; text_take_part(&path, '.', &name);)
        value = json_object_getn(value, name.data, name.len);
    if (json_is_integer(value))
        identity = json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (text_check(value_span(value), "A name", IDENTITY_MAX, &(struct fault){ 0 }))
        identity = json_incref(value);
    json_decref(answer);
    return identity;
}

static void connecting_probe(struct connecting *connecting);

static void connecting_probed(void *arg, enum http_outcome outcome, const struct fault *fault,
                              json_t *reply)
{
    struct connecting *connecting = arg;
    if (fault) {
        connecting_finish(connecting, fault, NULL);
        return;
    }
    const struct gatekeeper *gatekeeper = connecting->gatekeeper;
    const char *field = record_string(json_object_get(gatekeeper->manifest, "identity"), "field");
    const char *site = record_string(json_array_get(connecting->services, 0), "site");
    int status = http_reply_status(reply);
    credential_blank(connecting->credential, reply);
    json_t *identity = status == 200 ? identity_in(reply, span_of(field)) : NULL;
    if (identity) {
        json_object_set_new(connecting->record, "identity", identity);
        connecting_store(connecting);
        return;
    }
    if (status == 401 || status == 403)
        fault_set(&connecting->failure, FAULT_DENIED, "%.300s refused the token (HTTP %d).", site,
                  status);
    else if (connecting->failure.code != FAULT_DENIED)
        fault_set(&connecting->failure, status >= 500 ? FAULT_UNAVAILABLE : FAULT_INVALID,
                  "%.300s did not answer as %s does (HTTP %d).", site, gatekeeper->title, status);
    json_array_remove(connecting->services, 0);
    if (json_array_size(connecting->services))
        connecting_probe(connecting);
    else
        connecting_finish(connecting, &connecting->failure, NULL);
}

static void connecting_probe(struct connecting *connecting)
{
    const json_t *manifest = connecting->gatekeeper->manifest;
    const json_t *identity = json_object_get(manifest, "identity");
    const json_t *service = json_array_get(connecting->services, 0);
    bool self_hosted = json_object_get(identity, "selfHostedUrl") &&
                       !json_equal(json_object_get(service, "site"),
                                   json_object_get(json_object_get(manifest, "service"), "site"));
    struct buf url = { 0 };
    template_expand(&url, span_of(record_string(identity, self_hosted ? "selfHostedUrl" : "url")),
                    service);
    json_t *call = json_pack("{sO}", "query", json_object_get(identity, "graphql"));
    char *body = call ? record_text(call) : xstrdup("");
    json_t *headers = json_pack("{ssss*}", "accept", "application/json", "content-type",
                                call ? "application/json" : NULL);
    credential_present(connecting->credential, connecting->gatekeeper, connecting->record, headers);
    http_send(&(struct http_request){ call ? "POST" : "GET", buf_cstring(&url), headers,
                                      span_of(body), .repeatable = true, .secret = true },
              connecting_probed, connecting);
    json_decref(headers);
    json_decref(call);
    free(body);
    buf_free(&url);
}

/* `url` is the site, or one of the addresses that the manifest gives its API. */
static void add_self_hosted(json_t *services, const json_t *forms, const char *url)
{
    struct span site = span_of(url);
    for (size_t i = 0; i < json_array_size(forms); i++) {
        struct span path = value_span(json_array_get(forms, i));
        if (span_take_prefix(&path, "{site}") && path.len && path.len < site.len &&
            site.len - path.len >= url_split(url).origin.len &&
            strcmp(url + site.len - path.len, path.data) == 0) {
            site.len -= path.len;
            break;
        }
    }
    for (size_t i = 0; i < json_array_size(forms); i++) {
        json_t *service = json_pack("{so}", "site", value_text(site));
        struct buf api = { 0 };
        template_expand(&api, value_span(json_array_get(forms, i)), service);
        json_object_set_new(service, "api", value_text(buf_span(&api)));
        json_array_append_new(services, service);
        buf_free(&api);
    }
}

static const struct fault *add_services(json_t *services, const struct gatekeeper *gatekeeper,
                                        const char *url, struct fault *fault)
{
    const json_t *own = json_object_get(gatekeeper->manifest, "service");
    const char *site = record_string(own, "site"), *api = record_string(own, "api");
    if (!own && !url)
        return fault_set(fault, FAULT_INVALID, "An account with %s needs the URL of its site.",
                         gatekeeper->title);
    if (!own)
        json_array_append_new(services,
                              json_pack("{so}", "site", value_text(url_split(url).origin)));
    else if (!url || url_is_within(span_of(url), span_of(site)) ||
             url_is_within(span_of(url), span_of(api)))
        json_array_append_new(services, json_pack("{ssss}", "site", site, "api", api));
    else
        add_self_hosted(services, json_object_get(own, "selfHostedApi"), url);
    if (!json_array_size(services))
        return fault_set(fault, FAULT_INVALID, "%s works only with %s.", gatekeeper->title, site);
    struct url_parts parts = url_split(record_string(json_array_get(services, 0), "site"));
    enum guard_verdict verdict = guard_judge(&parts, NULL, true);
    return verdict == GUARD_PASS ? NULL : guard_explain(verdict, &parts, fault);
}

static const struct fault *find_services(json_t *services, const struct connection *connection,
                                         struct fault *fault)
{
    const json_t *known = connection->account;
    if (!known && !connection->credential)
        known = json_object_get(connection->gatekeeper->manifest, "service");
    if (known || !connection->credential) {
        json_array_append_new(services,
                              json_pack("{sO*sO*}", "site", json_object_get(known, "site"), "api",
                                        json_object_get(known, "api")));
        return NULL;
    }
    char *url = connection->url.len ? url_normalize_site(connection->url, fault) : NULL;
    const struct fault *problem = connection->url.len && !url
                                      ? fault
                                      : add_services(services, connection->gatekeeper, url, fault);
    free(url);
    return problem;
}

void account_connect(struct principal *who, const struct connection *connection, value_cb *done,
                     void *arg)
{
    const struct gatekeeper *gatekeeper = connection->gatekeeper;
    char id[ID_SIZE];
    id_generate(id, sizeof id);
    struct connecting *connecting = xmalloc(sizeof *connecting);
    *connecting = (struct connecting){
        .who = principal_ref(who),
        .gatekeeper = gatekeeper,
        .record =
            json_pack("{sssssssssI}", "id", id, "user", who->user, "gatekeeper", gatekeeper->name,
                      "method", connection->method, "created", (json_int_t)clock_now()),
        .credential = json_incref(connection->credential),
        .services = json_array(),
        .done = done,
        .arg = arg,
    };
    id_copy(connecting->wanted, record_string(connection->account, "id"));
    if (connection->credential && !seal_has_key())
        connecting_finish(connecting, &fault_no_key, NULL);
    else if (find_services(connecting->services, connection, &connecting->failure))
        connecting_finish(connecting, &connecting->failure, NULL);
    else if (connection->credential && json_object_get(gatekeeper->manifest, "identity"))
        connecting_probe(connecting);
    else
        connecting_store(connecting);
}

/* As an editor saves it, or a person pastes it. */
static struct span trim_token(struct span token)
{
    span_take_prefix(&token, "\xef\xbb\xbf");
    while (token.len && isspace((unsigned char)token.data[token.len - 1]))
        token.len--;
    while (token.len && isspace((unsigned char)*token.data))
        span_take(&token, 1, &(struct span){ 0 });
    return token;
}

static const struct fault *check_token(const struct gatekeeper *gatekeeper, const json_t *token,
                                       struct fault *fault)
{
    const char *title = gatekeeper->title;
    if (gatekeeper->sign_in == SIGN_IN_NONE)
        return token ? fault_set(fault, FAULT_INVALID, "%s takes no token.", title) : NULL;
    if (!json_object_get(gatekeeper->manifest, "token"))
        return fault_set(fault, FAULT_INVALID, "%s connects only by signing in from the Workshop.",
                         title);
    if (!token)
        return fault_set(fault, FAULT_INVALID, "An account with %s needs a token.", title);
    if (!token_valid(trim_token(value_span(token))))
        return fault_set(fault, FAULT_INVALID,
                         "A token is one line of ASCII text, of 1 to %d characters.", TOKEN_MAX);
    return NULL;
}

void account_connect_token(struct principal *who, struct span gatekeeper, struct span url,
                           json_t *token, json_t *account, value_cb *done, void *arg)
{
    struct fault fault;
    struct connection connection = { gatekeeper_offered(gatekeeper, &fault), text_trim(url),
                                     token ? "token" : "none", .account = account };
    if (!connection.gatekeeper || check_token(connection.gatekeeper, token, &fault)) {
        done(arg, &fault, NULL);
        return;
    }
    if (token)
        connection.credential =
            json_pack("{so}", "token", value_text(trim_token(value_span(token))));
    account_connect(who, &connection, done, arg);
    json_decref(connection.credential);
}
