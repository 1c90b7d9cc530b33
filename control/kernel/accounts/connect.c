#include "kernel/accounts/connect.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/credential.h"
#include "kernel/accounts/identity.h"
#include "kernel/core/text.h"
#include "kernel/manifests/template.h"
#include "loop/loop.h"
#include "outbound/guard.h"
#include "outbound/http.h"
#include "rpc/json.h"
#include "store/redis/query.h"
#include "store/users/accounts.h"
#include "store/users/seal.h"

enum { IDENTITY_MAX = 256 };

ARRAY(services, struct service);

struct connecting {
    OP_HEADER;
    struct principal *who;
    const struct gatekeeper *gatekeeper;
    struct account *account, *stored; /* the new one; and it, or the one that it turned out to be */
    struct credential *credential;
    struct services services; /* that it might be with, in the order of trying */
    size_t tried;
    const char *wanted;   /* the account to reconnect */
    struct fault failure; /* the best reason so far why no service has accepted it */
};

static bool connecting_edit(struct account_list *list, void *arg, struct fault *fault)
{
    struct connecting *op = arg;
    struct account *old = account_of_same_person(&list->all, op->account);
    const struct account *wanted = accounts_find(&list->all, op->wanted);
    if (op->wanted && !wanted)
        return REFUSE_AS(fault, &fault_no_account);
    /* Its bindings, and the actions waiting on them, were meant for that person. */
    if (wanted && wanted != old)
        return REFUSE(
            fault, FAULT_INVALID,
            "That credential is %s's, but the account is %s's; connect it as a new account.",
            or_empty(op->account->identity), or_empty(wanted->identity));
    if (!old && list->all.count >= ACCOUNTS_MAX)
        return REFUSE(fault, FAULT_LIMIT, "A user can have at most %d accounts.", ACCOUNTS_MAX);
    struct account *account = op->stored = old ? old : op->account;
    if (!old)
        ARRAY_ADD(list->pool, list->all, account);
    account_log(list, op->who, old ? "account.reconnect" : "account.connect", account);
    account->method = op->account->method;
    account->expired = false;
    account->claim = NULL;
    if (op->credential)
        credential_seal(account, op->credential);
    return true;
}

static void connecting_stored(void *arg, const struct fault *fault, struct account_list *list)
{
    struct connecting *op = arg;
    account_op_finish(op, fault, op->stored);
}

static void connecting_locate(struct connecting *op)
{
    op->account->site = op->services.at[op->tried]->site;
    op->account->api = op->services.at[op->tried]->api;
}

static void connecting_store(struct connecting *op)
{
    connecting_locate(op);
    store_edit_accounts(op->who->user, connecting_edit, connecting_stored, op);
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

static void connecting_probe(struct connecting *op);

static void connecting_probed(void *arg, enum http_outcome outcome, const struct fault *fault,
                              json_t *reply)
{
    struct connecting *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    int status = http_reply_status(reply);
    credential_blank(op->credential, reply);
    json_t *identity =
        status == 200 ? identity_in(reply, span_of(op->gatekeeper->identity->field)) : NULL;
    if (identity) {
        op->account->identity = json_string_value(pool_take(op->pool, identity));
        connecting_store(op);
        return;
    }
    const char *site = op->services.at[op->tried++]->site;
    if (status == 401 || status == 403)
        fault_set(&op->failure, FAULT_DENIED, "%.300s refused the token (HTTP %d).", site, status);
    else if (op->failure.code != FAULT_DENIED)
        fault_set(&op->failure, status >= 500 ? FAULT_UNAVAILABLE : FAULT_INVALID,
                  "%.300s did not answer as %s does (HTTP %d).", site, op->gatekeeper->title,
                  status);
    if (op->tried < op->services.count)
        connecting_probe(op);
    else
        op_end(op, &op->failure);
}

static void connecting_probe(struct connecting *op)
{
    connecting_locate(op);
    identity_ask(op->gatekeeper, op->credential, HTTP_TIMEOUT_MS, connecting_probed, op);
}

static struct service *add_service(struct connecting *op, const char *site, const char *api)
{
    return ARRAY_ADD(op->pool, op->services,
                     RECORD_NEW(op->pool, service, .site = pool_text(op->pool, site),
                                .api = pool_text(op->pool, api)));
}

/* `url` is the site, or one of the addresses that the manifest gives its API. */
static void add_self_hosted(struct connecting *op, const json_t *forms, const char *url)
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
        struct service *service = add_service(op, pool_span(op->pool, site), NULL);
        service->api =
            template_text(op->pool, json_string_value(json_array_get(forms, i)), service);
    }
}

static bool add_services(struct connecting *op, const char *url, struct fault *fault)
{
    const struct service *own = op->gatekeeper->service;
    if (!own && !url)
        return REFUSE(fault, FAULT_INVALID, "An account with %s needs the URL of its site.",
                      op->gatekeeper->title);
    if (!own)
        add_service(op, pool_span(op->pool, url_split(url).origin), NULL);
    else if (!url || url_is_within(span_of(url), span_of(own->site)) ||
             url_is_within(span_of(url), span_of(own->api)))
        add_service(op, own->site, own->api);
    else if (json_array_size(own->self_hosted_api))
        add_self_hosted(op, own->self_hosted_api, url);
    else
        return REFUSE(fault, FAULT_INVALID, "%s works only with %s.", op->gatekeeper->title,
                      own->site);
    struct url_parts parts = url_split(op->services.at[0]->site);
    enum guard_verdict verdict = guard_judge(&parts, NULL, true);
    return verdict == GUARD_PASS || !guard_explain(verdict, &parts, fault);
}

static bool find_services(struct connecting *op, const struct connection *connection,
                          struct fault *fault)
{
    const struct service *own = op->gatekeeper->service;
    if (connection->account)
        return add_service(op, connection->account->site, connection->account->api);
    if (!connection->credential)
        return add_service(op, own ? own->site : NULL, own ? own->api : NULL);
    char *url = connection->url.len ? url_normalize_site(connection->url, fault) : NULL;
    bool found = (url || !connection->url.len) && add_services(op, url, fault);
    free(url);
    return found;
}

void account_connect(struct principal *who, const struct connection *connection, account_cb *done,
                     void *arg)
{
    struct connecting *op = account_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->gatekeeper = connection->gatekeeper;
    op->account = RECORD_NEW(op->pool, account, .id = id_new(op->pool, ID_SIZE), .user = who->user,
                             .gatekeeper = op->gatekeeper->name, .method = connection->method,
                             .created = clock_now());
    op->wanted = connection->account ? pool_text(op->pool, connection->account->id) : NULL;
    if (connection->credential) {
        op->credential = record_copy(op->pool, &connection->credential->record);
        op->credential->account = op->account;
    }
    if (op->credential && !seal_has_key())
        op_end(op, &fault_no_key);
    else if (!find_services(op, connection, &op->failure))
        op_end(op, &op->failure);
    else if (op->credential && op->gatekeeper->identity)
        connecting_probe(op);
    else
        connecting_store(op);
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
    if (!gatekeeper->token)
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
                           json_t *token, const struct account *account, account_cb *done,
                           void *arg)
{
    struct fault fault;
    struct connection connection = { gatekeeper_offered(gatekeeper, &fault), text_trim(url),
                                     token ? METHOD_TOKEN : METHOD_NONE, .account = account };
    if (!connection.gatekeeper || check_token(connection.gatekeeper, token, &fault)) {
        account_refuse(done, arg, &fault);
        return;
    }
    struct pool *pool = pool_new();
    if (token)
        connection.credential =
            RECORD_NEW(pool, credential, .token = pool_span(pool, trim_token(value_span(token))));
    account_connect(who, &connection, done, arg);
    pool_unref(pool);
}
