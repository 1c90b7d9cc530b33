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
#include "store/users/accounts.h"
#include "store/users/seal.h"

static const struct fault no_flow = {
    .code = FAULT_DENIED,
    .message = "This sign-in was begun by another user or browser, or has been used, or has "
               "expired. Start it again."
};

/* Either half of a flow. */
struct half {
    struct principal *who;
    const struct provider *provider;
    char key[HASH_SIZE]; /* what the flow is stored under */
    json_t *flow, *account, *result;
    struct buf code, error;
    value_cb *done;
    void *arg;
};

/* The key takes both secrets, so that nobody finds a flow, or uses it up, with its state alone. */
static struct half *half_new(struct principal *who, struct span browser, const char *state,
                             value_cb *done, void *arg)
{
    struct half *half = xmalloc(sizeof *half);
    *half = (struct half){ .who = principal_ref(who), .done = done, .arg = arg };
    char *both = xasprintf("%zu %.*s%s", browser.len, SPAN_ARGS(browser), state);
    id_hash(half->key, span_of(both));
    free(both);
    return half;
}

static void half_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct half *half = arg;
    half->done(half->arg, fault, fault || !half->result ? value : half->result);
    principal_unref(half->who);
    json_decref(half->flow);
    json_decref(half->account);
    json_decref(half->result);
    buf_free(&half->code);
    buf_free(&half->error);
    free(half);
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
static void half_open_account(struct half *half, value_cb *next)
{
    const json_t *id = json_object_get(half->flow, "account");
    if (id)
        account_open(half->who, value_span(id), next, half);
    else
        next(half, NULL, NULL);
}

static const struct fault *check_account(const struct half *half, const json_t *account)
{
    static const struct fault elsewhere = {
        .code = FAULT_INVALID,
        .message = "That account is at another site, so it can be reconnected only with a token."
    };
    if (account && gatekeeper_of(account) != half->provider->gatekeeper)
        return &fault_no_account;
    return account && strcmp(record_string(account, "site"), half->provider->site) != 0 ? &elsewhere
                                                                                        : NULL;
}

static void start_got_account(void *arg, const struct fault *fault, json_t *account)
{
    struct half *half = arg;
    fault = fault ? fault : check_account(half, account);
    if (fault)
        half_finish(half, fault, NULL);
    else
        store_put_flow(half->who->user, half->flow, OAUTH_FLOW_MS, half_finish, half);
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
    struct half *half = half_new(who, browser, state, done, arg);
    struct fault own;
    json_t *args = json_pack("[O?]", options), *name = json_object_get(options, "gatekeeper");
    const struct fault *fault = accounts_admit(who);
    if (!fault)
        fault = types_check("start", start_params, args, &own)
                    ? find_provider(half, value_span(name), &own)
                    : &own;
    json_decref(args);
    if (fault) {
        half_finish(half, fault, NULL);
        return;
    }
    json_t *secret = json_pack("{ss}", "verifier", verifier);
    half->flow = json_pack("{sssOsO*sosI}", "state", half->key, "gatekeeper", name, "account",
                           json_object_get(options, "account"), "secret", seal(secret, half->key),
                           "expires", (json_int_t)clock_now() + OAUTH_FLOW_MS);
    half->result =
        json_pack("{so}", "url", provider_authorize_url(half->provider, state, verifier));
    json_decref(secret);
    half_open_account(half, start_got_account);
}

static void finish_redeemed(void *arg, const struct fault *fault, json_t *credential)
{
    struct half *half = arg;
    if (fault) {
        half_finish(half, fault, NULL);
        return;
    }
    account_connect(half->who,
                    &(struct connection){ half->provider->gatekeeper, span_of(half->provider->site),
                                          "oauth", credential, half->account },
                    half_finish, half);
}

static void finish_got_account(void *arg, const struct fault *fault, json_t *account)
{
    struct half *half = arg;
    json_t *secret = unseal(json_object_get(half->flow, "secret"), half->key);
    half->account = json_incref(account);
    if (!fault)
        fault = secret ? check_account(half, account) : &no_flow;
    if (fault)
        half_finish(half, fault, NULL);
    else
        provider_redeem(half->provider, buf_cstring(&half->code), record_string(secret, "verifier"),
                        finish_redeemed, half);
    json_decref(secret);
}

static void finish_took_flow(void *arg, const struct fault *fault, json_t *flow)
{
    struct half *half = arg;
    struct fault own;
    half->flow = json_incref(flow);
    if (!fault && record_integer(flow, "expires") <= clock_now())
        fault = &no_flow;
    if (!fault)
        fault = find_provider(half, span_of(record_string(flow, "gatekeeper")), &own);
    if (!fault && (half->error.len || !half->code.len))
        fault = fault_set(&own, FAULT_DENIED, "%s did not grant access (%s).",
                          half->provider->gatekeeper->title,
                          provider_error_name(buf_cstring(&half->error)));
    if (fault)
        half_finish(half, fault, NULL);
    else
        half_open_account(half, finish_got_account);
}

void oauth_finish(struct principal *who, struct span browser, struct span query, value_cb *done,
                  void *arg)
{
    struct buf state = { 0 };
    span_take_prefix(&query, "?");
    url_find_param(query, "state", &state);
    struct half *half = half_new(who, browser, buf_cstring(&state), done, arg);
    buf_free(&state);
    url_find_param(query, "code", &half->code);
    url_find_param(query, "error", &half->error);
    if (accounts_admit(who))
        half_finish(half, accounts_admit(who), NULL);
    else
        store_take_flow(who->user, half->key, finish_took_flow, half);
}
