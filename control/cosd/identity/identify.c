#include "cosd/identity/identify.h"

#include "cosd/config/settings.h"
#include "cosd/identity/credentials.h"
#include "cosd/identity/jwks.h"
#include "kernel/core/text.h"
#include "rpc/json.h"

static const struct fault not_set_up = {
    .code = FAULT_UNAVAILABLE,
    .message = "nginx has cos_jwt, but cosd has no COS_JWT_KEYS to check it with."
};
static const struct fault no_keys = { .code = FAULT_UNAVAILABLE,
                                      .message =
                                          "The keys that check your sign-in cannot be fetched." };

static const char *issuer, *audience, *user_claim, *groups_claim;

struct check {
    OP_HEADER;
    struct request *request;
    struct jwt token;
    int64_t expires;
};

void identify_load(void)
{
    if (!*settings_text("COS_JWT_KEYS", "") && !*settings_text("COS_JWT_ISSUER", "") &&
        !*settings_text("COS_JWT_AUDIENCE", ""))
        return;
    issuer = settings_text("COS_JWT_ISSUER", NULL);
    audience = settings_text("COS_JWT_AUDIENCE", NULL);
    user_claim = settings_text("COS_JWT_USER_CLAIM", "email");
    groups_claim = settings_text("COS_JWT_GROUPS_CLAIM", "");
    jwks_open(settings_text("COS_JWT_KEYS", NULL), settings.jwt_refresh_ms);
}

/* A name with dots is tried whole, since many are URLs, and then as a path. */
static const json_t *find_claim(const json_t *claims, const char *name)
{
    const json_t *claim = json_object_get(claims, name);
    if (claim)
        return claim;
    for (struct span path = span_of(name), part; text_take_part(&path, '.', &part);)
        claims = json_object_getn(claims, part.data, part.len);
    return claims;
}

/* A name with a comma would be read as several, of which its holder may be in none. */
static void put_group(struct buf *list, const json_t *group)
{
    struct span name = value_span(group);
    if (!name.len || memchr(name.data, ',', name.len))
        return;
    if (list->len)
        buf_put_char(list, ',');
    buf_put_span(list, name);
}

static void token_free(void *token)
{
    jwt_free(token);
}

static void check_refuse(struct check *check, const char *problem)
{
    op_end(check,
           FAULT(FAULT_SIGNED_OUT, "Your sign-in token is refused: %s. Sign in again.", problem));
}

static void check_admit(struct check *check)
{
    const json_t *claims = check->token.claims;
    struct credentials credentials = credentials_of(check->request);
    credentials.identity = value_span(find_claim(claims, user_claim));
    if (!credentials.identity.len) {
        check_refuse(check, "it names no user");
        return;
    }
    const json_t *verified = json_object_get(claims, "email_verified");
    if (strcmp(user_claim, "email") == 0 &&
        (json_is_false(verified) || span_is(value_span(verified), "false"))) {
        check_refuse(check, "its email address is unverified");
        return;
    }
    struct buf groups = { 0 };
    credentials.groups = (struct span){ 0 };
    if (*groups_claim) {
        const json_t *claim = find_claim(claims, groups_claim);
        put_group(&groups, claim);
        for (size_t i = 0; i < json_array_size(claim); i++)
            put_group(&groups, json_array_get(claim, i));
        credentials.groups = span_of(buf_cstring(&groups));
    }
    if (!credentials.identity_expires || check->expires < credentials.identity_expires)
        credentials.identity_expires = check->expires;
    principal_find(&credentials, principal_op_finish, check);
    buf_free(&groups);
}

static void check_conclude(struct check *check, enum jwt_verdict verdict)
{
    if (verdict == JWT_GENUINE)
        check_admit(check);
    else
        check_refuse(check, verdict == JWT_FORGED ? "its signature is wrong"
                                                  : "it is signed with an unknown key");
}

static void check_got_keys(void *arg, const struct fault *fault, json_t *value)
{
    struct check *check = arg;
    const struct jwt_keys *keys = jwks_current();
    if (keys)
        check_conclude(check, jwt_verify(&check->token, keys));
    else
        op_end(check, &no_keys);
}

static void check_start(struct request *request, struct span text, principal_cb *done)
{
    struct check *check = principal_op_new(sizeof *check, done, request);
    check->request = request;
    pool_on_free(check->pool, token_free, &check->token);
    const char *problem = jwt_parse(text, &check->token);
    if (!problem)
        problem = jwt_check_claims(&check->token, issuer, audience, clock_now(), &check->expires);
    if (problem) {
        check_refuse(check, problem);
        return;
    }
    const struct jwt_keys *keys = jwks_current();
    enum jwt_verdict verdict = keys ? jwt_verify(&check->token, keys) : JWT_UNKNOWN_KEY;
    if (verdict == JWT_UNKNOWN_KEY)
        jwks_await_fresh(check_got_keys, check);
    else
        check_conclude(check, verdict);
}

void identify(struct request *request, principal_cb *done)
{
    struct credentials credentials = credentials_of(request);
    struct span jwt = request_field(request, "jwt");
    if (!jwt.data || credentials.token.data || credentials.operator_socket)
        principal_find(&credentials, done, request);
    else if (!issuer)
        principal_refuse(done, request, &not_set_up);
    else if (!jwt.len)
        principal_refuse(done, request, &fault_signed_out);
    else
        check_start(request, bearer_of(jwt).data ? bearer_of(jwt) : jwt, done);
}
