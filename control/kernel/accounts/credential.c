#include "kernel/accounts/credential.h"

#include <ctype.h>
#include <stdlib.h>

#include "outbound/url.h"
#include "rpc/json.h"
#include "store/users/seal.h"

/* A shorter token would also match ordinary text, so it is blanked only after a space. */
enum { DISTINCT_TOKEN_MIN = 8 };

const struct fault fault_no_key = {
    .code = FAULT_UNAVAILABLE,
    .message = "Credentials cannot be stored until the operator sets COS_SECRET_KEY."
};

bool token_valid(struct span token)
{
    for (size_t i = 0; i < token.len; i++)
        if (!isprint((unsigned char)token.data[i]))
            return false;
    return token.len && token.len <= TOKEN_MAX && token.data[token.len - 1] != ' ';
}

static const char *context_of(const struct account *account)
{
    return pool_printf(account->pool, "account %s %s %s %s %s", account->user, account->id,
                       account->gatekeeper, or_empty(account->site), or_empty(account->api));
}

void credential_seal(struct account *account, const struct credential *credential)
{
    json_t *plain = record_write(&credential->record);
    account->secret = pool_take(account->pool, seal(plain, context_of(account)));
    json_decref(plain);
}

struct credential *credential_unseal(struct account *account)
{
    const struct fault *damage;
    json_t *plain = pool_take(account->pool, unseal(account->secret, context_of(account)));
    struct credential *credential = record_read(account->pool, &credential_type, plain, &damage);
    if (credential)
        credential->account = account;
    return credential;
}

bool account_is_unreadable(const struct account *account)
{
    return account->secret && !account->expired &&
           !pool_take(account->pool, unseal(account->secret, context_of(account)));
}

bool credential_is_due(const struct credential *credential)
{
    return credential->refresh_at && credential->refresh_at <= clock_now();
}

bool account_is_being_refreshed(const struct account *account)
{
    return account->claim && account->claim->until > clock_now();
}

void credential_present(const struct credential *credential, const struct gatekeeper *gatekeeper,
                        json_t *headers)
{
    const struct token_form *form =
        credential->account->method == METHOD_TOKEN ? gatekeeper->token : NULL;
    /* One such as "Basic YTpi" has its own scheme. */
    const char *prefix = strchr(credential->token, ' ') ? ""
                         : form                         ? or_empty(form->prefix)
                                                        : "Bearer ";
    json_object_set_new(headers, form ? form->header : "authorization",
                        json_sprintf("%s%s", prefix, credential->token));
}

static bool blank_all(struct buf *text, struct span needle)
{
    bool found = false;
    char *end = text->data + text->len;
    for (char *at = text->data; (at = memmem(at, (size_t)(end - at), needle.data, needle.len));) {
        size_t kept = *at == ' ';
        memset(at + kept, '*', needle.len - kept);
        at += needle.len;
        found = true;
    }
    return found;
}

/* A new value that is `value`, a string or bytes, without the needles. */
static json_t *blanked(json_t *value, const struct buf *needles, size_t count)
{
    struct span original;
    bool bytes = value_get_bytes(value, &original), found = false;
    if (!bytes)
        original = value_span(value);
    if (!original.len)
        return json_incref(value);
    struct buf text = { 0 };
    buf_put_span(&text, original);
    for (size_t i = 0; i < count; i++)
        found |= blank_all(&text, buf_span(&needles[i]));
    value = found ? (bytes ? value_bytes : value_text)(buf_span(&text)) : json_incref(value);
    buf_free(&text);
    return value;
}

void credential_blank(const struct credential *credential, json_t *reply)
{
    const char *token = credential->token, *space = strrchr(token, ' ');
    token = space ? space + 1 : token;
    /* As it is, as a URL has it, and as some JSON writers do. */
    struct buf needles[3] = { 0 };
    for (size_t i = 0; i < COUNT_OF(needles) && strlen(token) < DISTINCT_TOKEN_MIN; i++)
        buf_put_char(&needles[i], ' ');
    buf_put_text(&needles[0], token);
    url_put_encoded(&needles[1], span_of(token));
    for (const char *at = token; *at; at++)
        buf_printf(&needles[2], "%s%c", strchr("/\"\\", *at) ? "\\" : "", *at);

    size_t count = span_equal(buf_span(&needles[0]), buf_span(&needles[1])) ? 1 : COUNT_OF(needles);
    json_t *headers = json_object_get(reply, "headers"), *value;
    const char *name;
    json_object_foreach (headers, name, value)
        json_object_set_new(headers, name, blanked(value, needles, count));
    json_object_set_new(reply, "body", blanked(json_object_get(reply, "body"), needles, count));
    for (size_t i = 0; i < COUNT_OF(needles); i++)
        buf_free(&needles[i]);
}
