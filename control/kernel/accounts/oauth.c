#include "kernel/accounts/oauth.h"

#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/connect.h"
#include "kernel/accounts/credential.h"
#include "kernel/accounts/provider.h"
#include "kernel/calls/types.h"
#include "loop/loop.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"
#include "store/users/accounts.h"
#include "store/users/seal.h"

static const struct fault no_flow = {
    .code = FAULT_DENIED,
    .message = "This sign-in was begun by another user or browser, or has been used, or has "
               "expired. Start it again."
};

/* Either half of a flow. */
struct half {
    OP_HEADER;
    struct principal *who;
    const struct provider *provider;
    char key[HASH_SIZE]; /* what the flow is stored under */
    json_t *flow, *result;
    struct account *account;
    const char *code, *error;
};

/* The key takes both secrets, so that nobody finds a flow, or uses it up, with its state alone. */
static void half_init(struct half *half, struct principal *who, struct span browser,
                      const char *state)
{
    half->who = principal_keep(half->pool, who);
    id_hash(half->key,
            span_of(pool_printf(half->pool, "%zu %.*s%s", browser.len, SPAN_ARGS(browser), state)));
}

static const struct fault *find_provider(struct half *half, struct span name, struct fault *fault)
{
    const struct gatekeeper *gatekeeper = gatekeeper_offered(name, fault);
    if (!gatekeeper)
        return fault;
    half->provider = provider_of(gatekeeper);
    if (!half->provider)
        return fault_set(fault, FAULT_INVALID, "The operator has not set up OAuth for %s.",
                         gatekeeper->title);
    return seal_has_key() ? NULL : &fault_no_key;
}

/* Opens the account that the flow is to reconnect, if any. */
static void half_open_account(struct half *half, account_cb *next)
{
    const json_t *id = json_object_get(half->flow, "account");
    if (id)
        account_open(half->who, value_span(id), next, half);
    else
        next(half, NULL, NULL);
}

static const struct fault *check_account(const struct half *half, const struct account *account)
{
    static const struct fault elsewhere = {
        .code = FAULT_INVALID,
        .message = "That account is at another site, so it can be reconnected only with a token."
    };
    if (account && gatekeeper_named(account->gatekeeper) != half->provider->gatekeeper)
        return &fault_no_account;
    return account && !text_equal(account->site, half->provider->site) ? &elsewhere : NULL;
}

static void start_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct half *half = arg;
    value_op_finish(half, fault, half->result);
}

static void start_got_account(void *arg, const struct fault *fault, struct account *account)
{
    struct half *half = arg;
    fault = fault ? fault : check_account(half, account);
    if (fault)
        op_end(half, fault);
    else
        store_put_flow(half->who->user, half->flow, OAUTH_FLOW_MS, start_stored, half);
}

static const struct param start_params[] = {
    REQUIRED("options",
             RECORD(REQUIRED("gatekeeper", &type_text), OPTIONAL("account", &type_text))),
    { 0 },
};

void oauth_start(struct principal *who, struct span browser, json_t *options, value_cb *done,
                 void *arg)
{
    char state[SECRET_SIZE], verifier[SECRET_SIZE];
    id_generate(state, sizeof state);
    id_generate(verifier, sizeof verifier);
    struct half *half = value_op_new(sizeof *half, done, arg);
    half_init(half, who, browser, state);
    struct fault own;
    json_t *args = json_pack("[O?]", options), *name = json_object_get(options, "gatekeeper");
    const struct fault *fault = accounts_admit(who);
    if (!fault)
        fault = types_check("start", start_params, args, &own)
                    ? find_provider(half, value_span(name), &own)
                    : &own;
    json_decref(args);
    if (fault) {
        op_end(half, fault);
        return;
    }
    json_t *secret = json_pack("{ss}", "verifier", verifier);
    half->flow = json_pack("{sssOsO*sosI}", "state", half->key, "gatekeeper", name, "account",
                           json_object_get(options, "account"), "secret", seal(secret, half->key),
                           "expires", (json_int_t)clock_now() + OAUTH_FLOW_MS);
    half->result =
        json_pack("{so}", "url", provider_authorize_url(half->provider, state, verifier));
    pool_take(half->pool, half->flow);
    pool_take(half->pool, half->result);
    json_decref(secret);
    half_open_account(half, start_got_account);
}

static void finish_redeemed(void *arg, const struct fault *fault, struct credential *credential)
{
    struct half *half = arg;
    if (fault) {
        op_end(half, fault);
        return;
    }
    account_connect(half->who,
                    &(struct connection){ half->provider->gatekeeper, span_of(half->provider->site),
                                          METHOD_OAUTH, credential, half->account },
                    account_op_finish, half);
}

static void finish_got_account(void *arg, const struct fault *fault, struct account *account)
{
    struct half *half = arg;
    json_t *secret = unseal(json_object_get(half->flow, "secret"), half->key);
    half->account = KEEP(half, account);
    if (!fault)
        fault = secret ? check_account(half, account) : &no_flow;
    if (fault)
        op_end(half, fault);
    else
        provider_redeem(half->provider, half->code, record_string(secret, "verifier"),
                        finish_redeemed, half);
    json_decref(secret);
}

static void finish_took_flow(void *arg, const struct fault *fault, json_t *flow)
{
    struct half *half = arg;
    struct fault own;
    half->flow = pool_share(half->pool, flow);
    if (!fault && record_integer(flow, "expires") <= clock_now())
        fault = &no_flow;
    if (!fault)
        fault = find_provider(half, span_of(record_string(flow, "gatekeeper")), &own);
    if (!fault && (*half->error || !*half->code))
        fault = fault_set(&own, FAULT_DENIED, "%s did not grant access (%s).",
                          half->provider->gatekeeper->title, provider_error_name(half->error));
    if (fault)
        op_end(half, fault);
    else
        half_open_account(half, finish_got_account);
}

static const char *param_of(struct pool *pool, struct span query, const char *name)
{
    struct buf value = { 0 };
    url_find_param(query, name, &value);
    return pool_take_buf(pool, &value);
}

void oauth_finish(struct principal *who, struct span browser, struct span query, account_cb *done,
                  void *arg)
{
    struct half *half = account_op_new(sizeof *half, done, arg);
    span_take_prefix(&query, "?");
    half_init(half, who, browser, param_of(half->pool, query, "state"));
    half->code = param_of(half->pool, query, "code");
    half->error = param_of(half->pool, query, "error");
    if (accounts_admit(who))
        op_end(half, accounts_admit(who));
    else
        store_take_flow(who->user, half->key, finish_took_flow, half);
}
