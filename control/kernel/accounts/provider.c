#include "kernel/accounts/provider.h"

#include <openssl/sha.h>
#include <stdlib.h>

#include "base/base64.h"
#include "kernel/accounts/credential.h"
#include "kernel/core/kernel.h"
#include "loop/loop.h"
#include "outbound/http.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { REFRESH_MARGIN_MS = 60 * 1000, ERROR_NAME_MAX = 40 };

static struct provider *providers;
static size_t provider_count;

void provider_add(const struct provider *provider)
{
    providers = xrealloc(providers, (provider_count + 1) * sizeof *providers);
    providers[provider_count++] = *provider;
}

const struct provider *provider_of(const struct gatekeeper *gatekeeper)
{
    for (size_t i = 0; i < provider_count; i++)
        if (providers[i].gatekeeper == gatekeeper)
            return &providers[i];
    return NULL;
}

const struct provider *provider_for(const struct account *account)
{
    const struct provider *provider = provider_of(gatekeeper_named(account->gatekeeper));
    bool issued =
        provider && account->method == METHOD_OAUTH && text_equal(provider->site, account->site);
    return issued ? provider : NULL;
}

void provider_post(const struct provider *provider, const char *url, struct buf *form,
                   http_cb *done, void *arg)
{
    url_put_param(form, "client_id", provider->client_id);
    if (*provider->client_secret)
        url_put_param(form, "client_secret", provider->client_secret);
    json_t *headers = json_pack("{ssss}", "accept", "application/json", "content-type",
                                "application/x-www-form-urlencoded");
    http_send(&(struct http_request){ "POST", url, headers, buf_span(form), .secret = true,
                                      .timeout_ms = PROVIDER_TIMEOUT_MS },
              done, arg);
    json_decref(headers);
    buf_free(form);
}

static void put_redirect(struct buf *out)
{
    char *url = xasprintf("%s/oauth/callback", kernel.public_url);
    url_put_param(out, "redirect_uri", url);
    free(url);
}

void pkce_put_challenge(struct buf *out, const char *verifier)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)verifier, strlen(verifier), digest);
    base64url_encode(out, (struct span){ (const char *)digest, sizeof digest });
}

static void put_challenge(struct buf *out, const char *verifier)
{
    struct buf text = { 0 };
    pkce_put_challenge(&text, verifier);
    url_put_param(out, "code_challenge", buf_cstring(&text));
    url_put_param(out, "code_challenge_method", "S256");
    buf_free(&text);
}

static void put_scopes(struct buf *out, const struct oauth_form *oauth)
{
    const json_t *scopes = oauth->scopes;
    const char *separator = or_empty(oauth->scope_separator);
    struct buf text = { 0 };
    for (size_t i = 0; i < json_array_size(scopes); i++) {
        if (i)
            buf_put_text(&text, *separator ? separator : " ");
        buf_put_span(&text, value_span(json_array_get(scopes, i)));
    }
    if (text.len)
        url_put_param(out, "scope", buf_cstring(&text));
    buf_free(&text);
}

json_t *provider_authorize_url(const struct provider *provider, const char *state,
                               const char *verifier)
{
    const struct oauth_form *oauth = provider->gatekeeper->oauth;
    struct buf url = { 0 };
    buf_printf(&url, "%s%s", provider->authorize_url,
               strchr(provider->authorize_url, '?') ? "" : "?");
    url_put_param(&url, "response_type", "code");
    url_put_param(&url, "client_id", provider->client_id);
    put_redirect(&url);
    put_scopes(&url, oauth);
    url_put_param(&url, "state", state);
    put_challenge(&url, verifier);
    const char *name;
    json_t *value;
    json_object_foreach (oauth->params, name, value)
        url_put_param(&url, name, json_string_value(value));
    json_t *result = json_stringn(url.data, url.len);
    buf_free(&url);
    return result;
}

const char *provider_error_name(const char *error)
{
    size_t len = strspn(error, "abcdefghijklmnopqrstuvwxyz_");
    return len && len <= ERROR_NAME_MAX && !error[len] ? error : "no known reason";
}

struct exchange {
    OP_HEADER;
    const struct provider *provider;
};

static struct credential *credential_of(struct pool *pool, const json_t *answer)
{
    const char *refresh_token = record_string(answer, "refresh_token");
    struct credential *credential =
        RECORD_NEW(pool, credential, .token = record_string(answer, "access_token"),
                   .refresh_token = *refresh_token ? refresh_token : NULL);
    /* Some providers write the number as a string. */
    const json_t *lifetime = json_object_get(answer, "expires_in");
    uint64_t digits = 0;
    double seconds =
        span_to_u64(value_span(lifetime), &digits) ? (double)digits : json_number_value(lifetime);
    if (seconds > 0 && seconds < INT32_MAX) {
        int64_t ms = (int64_t)(seconds * 1000);
        int64_t margin = ms / 2 < REFRESH_MARGIN_MS ? ms / 2 : REFRESH_MARGIN_MS;
        credential->refresh_at = clock_now() + ms - margin;
    }
    return credential;
}

/* The rest are the provider's trouble or the operator's, and say nothing about the user's grant. */
static bool is_final(const char *error)
{
    static const char *const errors[] = { "invalid_grant", "invalid_token", "access_denied",
                                          "bad_refresh_token", "bad_verification_code" };
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (strcmp(error, errors[i]) == 0)
            return true;
    return false;
}

static void exchange_answered(void *arg, enum http_outcome outcome, const struct fault *fault,
                              json_t *reply)
{
    struct exchange *exchange = arg;
    const char *title = exchange->provider->gatekeeper->title;
    json_t *answer = pool_take(exchange->pool, http_reply_record(reply));
    struct credential *credential = NULL;
    const char *error = record_string(answer, "error");
    int status = http_reply_status(reply);
    struct fault own;
    if (fault)
        fault_set(&own, FAULT_UNAVAILABLE, "%s", fault->message);
    else if (*error)
        fault_set(&own, is_final(error) ? FAULT_DENIED : FAULT_UNAVAILABLE,
                  "%s refused to issue a token (%s).", title, provider_error_name(error));
    else if (status != 200 || !token_valid(value_span(json_object_get(answer, "access_token"))))
        fault_set(&own, FAULT_UNAVAILABLE, "%s did not issue a token (HTTP %d).", title, status);
    else
        credential = credential_of(exchange->pool, answer);
    credential_op_finish(exchange, credential ? NULL : &own, credential);
}

/* Frees `form`. */
static void exchange_start(const struct provider *provider, struct buf *form, credential_cb *done,
                           void *arg)
{
    struct exchange *exchange = credential_op_new(sizeof *exchange, done, arg);
    exchange->provider = provider;
    provider_post(provider, provider->token_url, form, exchange_answered, exchange);
}

void provider_redeem(const struct provider *provider, const char *code, const char *verifier,
                     credential_cb *done, void *arg)
{
    struct buf form = { 0 };
    url_put_param(&form, "grant_type", "authorization_code");
    url_put_param(&form, "code", code);
    url_put_param(&form, "code_verifier", verifier);
    put_redirect(&form);
    exchange_start(provider, &form, done, arg);
}

void provider_refresh(const struct provider *provider, const char *refresh_token,
                      credential_cb *done, void *arg)
{
    struct buf form = { 0 };
    url_put_param(&form, "grant_type", "refresh_token");
    url_put_param(&form, "refresh_token", refresh_token);
    exchange_start(provider, &form, done, arg);
}
