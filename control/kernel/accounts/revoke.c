#include "kernel/accounts/revoke.h"

#include <stdlib.h>

#include "base/base64.h"
#include "kernel/accounts/provider.h"
#include "kernel/manifests/template.h"
#include "outbound/url.h"
#include "store/redis/query.h"

static bool is_like_github(const struct provider *provider)
{
    return text_equal(provider->gatekeeper->oauth->revoke_style, "github");
}

/* NULL if there is nowhere to revoke its credential. */
static const char *revoke_url(const struct account *account)
{
    const struct provider *provider = provider_for(account);
    if (!provider || !provider->revoke_url)
        return NULL;
    return template_text(
        account->pool, provider->revoke_url,
        RECORD_NEW(account->pool, service, .site = account->site, .api = account->api));
}

enum revocation revocation_plan(const struct account *account, const struct accounts *others)
{
    const char *url = revoke_url(account);
    if (!url)
        return account->method == METHOD_TOKEN ? REVOCATION_PASTED : REVOCATION_UNSUPPORTED;
    /* RFC 7009 lets a provider end the person's whole grant, and Google does. */
    FOR_EACH (other, *others)
        if (!is_like_github(provider_for(account)) && !other->expired &&
            text_equal(other->identity, account->identity) && text_equal(revoke_url(other), url))
            return REVOCATION_SHARED;
    return REVOCATION_UNCONFIRMED;
}

struct revoking {
    OP_HEADER;
    const struct provider *provider;
    struct credential *credential;
    const char *url;
    bool second; /* the refresh token has been revoked, and this is the access token */
};

static void revoking_post(struct revoking *op);

static void revoking_answered(void *arg, enum http_outcome outcome, const struct fault *fault,
                              json_t *reply)
{
    struct revoking *op = arg;
    int status = http_reply_status(reply);
    const char *error = record_string(pool_take(op->pool, http_reply_record(reply)), "error");
    /* Google and Linear answer 400 for a token that has ended already, as with its refresh token.
     */
    bool ended = status == 400 && (op->second || text_equal(error, "invalid_token"));
    if (status / 100 != 2 && !ended) {
        op_end(op, fault ? fault : FAULT(FAULT_UNAVAILABLE, "It answered HTTP %d.", status));
    } else if (op->credential->refresh_token && !op->second && !is_like_github(op->provider)) {
        op->second = true;
        revoking_post(op);
    } else {
        op_end(op, NULL);
    }
}

/* By RFC 7009, which does not promise that an access token ends with its refresh token. */
static void revoking_post(struct revoking *op)
{
    bool refresh = op->credential->refresh_token && !op->second;
    struct buf form = { 0 };
    url_put_param(&form, "token", refresh ? op->credential->refresh_token : op->credential->token);
    url_put_param(&form, "token_type_hint", refresh ? "refresh_token" : "access_token");
    provider_post(op->provider, op->url, &form, revoking_answered, op);
}

/* GitHub's way, which takes only an access token that still works. */
static void revoking_delete(void *arg, const struct fault *fault, struct credential *credential)
{
    struct revoking *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    struct buf client = { 0 };
    base64_encode(&client, span_of(pool_printf(op->pool, "%s:%s", op->provider->client_id,
                                               op->provider->client_secret)));
    while (client.len % 4)
        buf_put_char(&client, '=');
    json_t *headers =
        json_pack("{ss+ssss}", "authorization", "Basic ", pool_take_buf(op->pool, &client),
                  "accept", "application/vnd.github+json", "content-type", "application/json");
    char *body =
        record_text(pool_take(op->pool, json_pack("{ss}", "access_token", credential->token)));
    http_send(&(struct http_request){ "DELETE", op->url, pool_take(op->pool, headers),
                                      span_of(body), .secret = true,
                                      .timeout_ms = PROVIDER_TIMEOUT_MS },
              revoking_answered, op);
    free(body);
}

void credential_revoke(const struct credential *credential, value_cb *done, void *arg)
{
    struct revoking *op = value_op_new(sizeof *op, done, arg);
    op->credential = record_copy(op->pool, &credential->record);
    pool_hold(op->pool, credential->account->pool);
    op->provider = provider_for(credential->account);
    op->url = revoke_url(credential->account);
    if (!is_like_github(op->provider))
        revoking_post(op);
    else if (credential->refresh_token && credential_is_due(credential))
        provider_refresh(op->provider, credential->refresh_token, revoking_delete, op);
    else
        revoking_delete(op, NULL, op->credential);
}
