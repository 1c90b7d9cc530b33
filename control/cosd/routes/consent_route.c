#include "cosd/routes/consent_route.h"

#include <stdlib.h>

#include "cosd/routes/json_answer.h"
#include "kernel/agents/tokens.h"
#include "kernel/consent/clients.h"
#include "kernel/consent/codes.h"
#include "kernel/consent/form.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { BODY_MAX = 16 * 1024 };

/* A new string. The module lets no quote or control character into either part. */
static json_t *own_url(const struct request *request, const char *path)
{
    return json_sprintf("%.*s%.*s%s", SPAN_ARGS(request_field(request, "origin")),
                        SPAN_ARGS(request_field(request, "base")), path);
}

static void answer_error(struct request *request, unsigned status, const char *error,
                         const char *description)
{
    answer_json(
        request, status,
        json_pack("{ssso}", "error", error, "error_description", value_text(span_of(description))));
}

/* ---- Discovery ---- */

void consent_challenge(struct request *request, const struct fault *fault)
{
    json_t *url = own_url(request, "/.well-known/oauth-protected-resource/mcp");
    char *header = xasprintf("Bearer %sresource_metadata=\"%s\"",
                             fault ? "error=\"invalid_token\", " : "", json_string_value(url));
    request_set(request, "header:www-authenticate", span_of(header));
    free(header);
    json_decref(url);
    answer_error(request, 401, fault ? "invalid_token" : "unauthorized",
                 fault ? fault->message
                       : "This is an MCP server. Give its address to an MCP client, which will "
                         "ask you to sign in; or send an agent's token as a bearer token.");
}

void serve_resource_metadata(struct request *request)
{
    answer_json(request, 200,
                json_pack("{sos[o]s[s]}", "resource", own_url(request, "/mcp"),
                          "authorization_servers", own_url(request, ""), "bearer_methods_supported",
                          "header"));
}

static json_t *server_metadata(const struct request *request)
{
    return json_pack("{sososososos[s]s[s]s[ss]s[s]s[s]s[s]sbsb}", "issuer", own_url(request, ""),
                     "authorization_endpoint", own_url(request, "/oauth/authorize"),
                     "token_endpoint", own_url(request, "/mcp/token"), "registration_endpoint",
                     own_url(request, "/mcp/register"), "revocation_endpoint",
                     own_url(request, "/mcp/revoke"), "response_types_supported", "code",
                     "response_modes_supported", "query", "grant_types_supported",
                     "authorization_code", "refresh_token", "code_challenge_methods_supported",
                     "S256", "token_endpoint_auth_methods_supported", "none",
                     "revocation_endpoint_auth_methods_supported", "none",
                     "authorization_response_iss_parameter_supported", true,
                     "client_id_metadata_document_supported", client_documents_allowed);
}

void serve_oauth_metadata(struct request *request)
{
    answer_json(request, 200, server_metadata(request));
}

/*
 * Of the places where clients look, only OpenID's is below a sub-path. They want its required
 * members there, though no ID token is ever issued.
 */
void serve_openid_metadata(struct request *request)
{
    json_t *metadata = server_metadata(request);
    json_object_update_new(metadata, json_pack("{sos[s]s[s]}", "jwks_uri",
                                               own_url(request, "/.well-known/jwks.json"),
                                               "subject_types_supported", "public",
                                               "id_token_signing_alg_values_supported", "RS256"));
    answer_json(request, 200, metadata);
}

void serve_no_keys(struct request *request)
{
    answer_json(request, 200, json_pack("{s[]}", "keys"));
}

/* ---- Registering ---- */

static void register_got_body(struct request *request, struct span body)
{
    struct fault fault;
    json_t *metadata = json_loadb(body.data, body.len, JSON_REJECT_DUPLICATES, NULL);
    json_t *client = client_register(metadata, &fault);
    if (client)
        answer_json(request, 201, client);
    else if (json_is_object(metadata))
        answer_error(request, 400, "invalid_redirect_uri", fault.message);
    else
        answer_error(request, 400, "invalid_client_metadata", "The body must be a JSON object.");
    json_decref(metadata);
}

void serve_register(struct request *request)
{
    request_read_body(request, BODY_MAX, register_got_body);
}

/* ---- What a token is asked for ---- */

static bool is_own_url(const struct request *request, const char *url, const char *path)
{
    json_t *own = own_url(request, path);
    bool same = url && span_is(value_span(own), url);
    json_decref(own);
    return same;
}

/* Our tokens work here alone. A client that wants one for elsewhere has been misled. */
static bool check_resource(const struct request *request, const json_t *form, struct fault *fault)
{
    const json_t *resource = json_object_get(form, "resource");
    char *url = resource ? url_normalize_site(value_span(resource), fault) : NULL;
    bool ours = !resource || is_own_url(request, url, "/mcp") || is_own_url(request, url, "");
    free(url);
    if (!ours)
        fault_set(fault, FAULT_INVALID, "The client asks for %.300s, which is not this server.",
                  json_string_value(resource));
    return ours;
}

/* ---- The consent page ---- */

static void consent_got_body(struct request *request, struct span body)
{
    struct fault fault = { .code = FAULT_INVALID,
                           .message = "The body must be {query}, {query, allow: false} or "
                                      "{query, allow: true, agent}." };
    json_t *given = json_loadb(body.data, body.len, JSON_REJECT_DUPLICATES, NULL);
    json_t *issuer = own_url(request, ""), *form = NULL;
    const char *query = NULL, *agent = NULL;
    int allow = -1;
    if (given &&
        json_unpack(given, "{sss?bs?s!}", "query", &query, "allow", &allow, "agent", &agent) == 0 &&
        (allow == 1) == (agent != NULL))
        form = form_read(span_of(query), &fault);
    if (!form || !check_resource(request, form, &fault))
        request_fail(request, &fault);
    else if (allow < 0)
        consent_review(form, answer_value, request);
    else
        consent_decide(request->who, form, json_string_value(issuer), agent, answer_value, request);
    json_decref(given);
    json_decref(issuer);
    json_decref(form);
}

void serve_consent(struct request *request)
{
    request_read_body(request, BODY_MAX, consent_got_body);
}

/* ---- Tokens ---- */

/* A client drops its tokens at `invalid_grant`, so neither an outage nor a suspension is that. */
static void answer_fault(struct request *request, const struct fault *fault)
{
    if (fault->code == FAULT_UNAVAILABLE)
        answer_error(request, 503, "temporarily_unavailable", fault->message);
    else if (fault->code == FAULT_DENIED)
        answer_error(request, 400, "access_denied", fault->message);
    else
        answer_error(request, 400, "invalid_grant", fault->message);
}

static void token_made(void *request, const struct fault *fault, json_t *token)
{
    if (fault)
        answer_fault(request, fault);
    else
        answer_json(request, 200,
                    json_pack("{sssssiss}", "access_token", record_string(token, "token"),
                              "token_type", "Bearer", "expires_in", ACCESS_LIFETIME_S,
                              "refresh_token", record_string(token, "refreshToken")));
}

static void grant_by_refresh(json_t *form, value_cb *done, void *arg)
{
    json_t *client = client_key(record_string(form, "client_id"));
    token_rotate(value_span(json_object_get(form, "refresh_token")), value_span(client), done, arg);
    json_decref(client);
}

static void token_got_body(struct request *request, struct span body)
{
    struct fault fault;
    json_t *form = form_read(body, &fault);
    const char *grant = record_string(form, "grant_type");
    if (!form)
        answer_error(request, 400, "invalid_request", fault.message);
    else if (!*grant || !json_object_get(form, "client_id"))
        answer_error(request, 400, "invalid_request",
                     "The body must be a form with a grant_type and a client_id.");
    else if (!check_resource(request, form, &fault))
        answer_error(request, 400, "invalid_target", fault.message);
    else if (strcmp(grant, "authorization_code") == 0)
        consent_redeem(form, token_made, request);
    else if (strcmp(grant, "refresh_token") == 0)
        grant_by_refresh(form, token_made, request);
    else
        answer_error(request, 400, "unsupported_grant_type",
                     "The grant types are authorization_code and refresh_token.");
    json_decref(form);
}

void serve_token(struct request *request)
{
    request_read_body(request, BODY_MAX, token_got_body);
}

static void revoked(void *request, const struct fault *fault, json_t *value)
{
    if (fault)
        answer_fault(request, fault);
    else
        request_finish(request, 200);
}

static void revoke_got_body(struct request *request, struct span body)
{
    struct fault fault = { .code = FAULT_INVALID,
                           .message = "The body must be a form with a token." };
    json_t *form = form_read(body, &fault), *token = json_object_get(form, "token");
    if (token)
        token_surrender(value_span(token), revoked, request);
    else
        answer_error(request, 400, "invalid_request", fault.message);
    json_decref(form);
}

void serve_revoke(struct request *request)
{
    request_read_body(request, BODY_MAX, revoke_got_body);
}
